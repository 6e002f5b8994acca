//===- FeatureSpace.cpp - A sweep's feature axes, simplified --------------===//

#include "FeatureSpace.h"

using namespace mlir;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

static int64_t getStaticExtent(OpOperand &array, unsigned axis) {
  return cast<ShapedType>(array.get().getType()).getDimSize(axis);
}

/// Returns the axis of `array` that may stretch along the op's own `axis`.
static std::optional<unsigned> findStretch(GenericOp op, OpOperand &array,
                                           unsigned axis) {
  AccessAttr access = op.getAccess(array);
  if (!access.stretches(axis))
    return std::nullopt;
  std::optional<unsigned> own = access.getOperandAxis(axis);
  int64_t extent = getStaticExtent(array, *own);
  return ShapedType::isDynamic(extent) || extent == 1 ? own : std::nullopt;
}

static bool isStretched(GenericOp op, unsigned axis) {
  return llvm::any_of(op.getArrays(), [&](OpOperand &array) {
    return findStretch(op, array, axis).has_value();
  });
}

static bool canMerge(GenericOp op, unsigned outer, unsigned inner) {
  return !isStretched(op, outer) && !isStretched(op, inner) &&
         llvm::all_of(op.getArrays(), [&](OpOperand &array) {
           AxisSet axes = sweep::getAxes(op.getAccess(array));
           return axes[outer] == axes[inner];
         });
}

FeatureSpace::FeatureSpace(GenericOp op) : op(op), analysis(op) {
  for (unsigned axis : llvm::seq(op.getNumAxes())) {
    auto [array, own] = *op.findExtent(axis);
    int64_t extent = getStaticExtent(*array, own);
    if (extent == 1)
      continue;
    if (isStretched(op, axis))
      extent = ShapedType::kDynamic;

    if (groups.empty() || !canMerge(op, groups.back().back(), axis)) {
      groups.emplace_back();
      shape.push_back(1);
    }
    groups.back().push_back(axis);
    shape.back() =
        (SaturatedInteger::wrap(shape.back()) * SaturatedInteger::wrap(extent))
            .asInteger();
  }
}

AxisSet FeatureSpace::simplify(AxisSet original) const {
  AxisSet axes;
  for (auto [axis, group] : llvm::enumerate(groups))
    axes[axis] = original[group.front()];
  return axes;
}

AxisSet FeatureSpace::getAxes(OpOperand &array) const {
  return simplify(sweep::getAxes(op.getAccess(array)));
}

std::optional<int64_t> FeatureSpace::getSize(AxisSet axes) const {
  int64_t size = 1;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (!axes[axis])
      continue;
    if (ShapedType::isDynamic(extent))
      return std::nullopt;
    size *= extent;
  }
  return size;
}

std::optional<unsigned> FeatureSpace::getStretchedAxis(OpOperand &array,
                                                       unsigned axis) const {
  return findStretch(op, array, groups[axis].front());
}

SmallVector<Value> FeatureSpace::buildExtents(LoopBuilder &b,
                                              ValueRange arrays) const {
  return llvm::map_to_vector(groups, [&](ArrayRef<unsigned> group) {
    Value extent = b.index(1);
    for (unsigned axis : group) {
      auto [array, own] = *op.findExtent(axis);
      extent = b.mul(extent, b.dim(arrays[array - op.getArrays().data()], own));
    }
    return extent;
  });
}

Value mlir::ew::cpu::buildSize(LoopBuilder &b, ValueRange extents,
                               AxisSet axes) {
  Value size = b.index(1);
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (axes[axis])
      size = b.mul(size, extent);
  return size;
}
