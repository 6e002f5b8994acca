//===- FeatureSpace.cpp - A sweep's feature axes, simplified --------------===//

#include "FeatureSpace.h"

#include "edgewise/Dialect/Sweep/Utils/Slices.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

/// Schedules are chosen on tensors, where a window is still a slice.
static bool mayBeWindow(Value array) {
  if (auto view = array.getDefiningOp<ReshapeOp>())
    array = view.getSource();
  return getWindow(array.getType()) ||
         (array.getDefiningOp() && isReadInPlace(array.getDefiningOp()));
}

/// Returns whether every array has both axes, side by side, or neither.
static bool areAdjacent(GenericOp op, int outer, int inner) {
  return llvm::all_of(op.getArrays(), [&](OpOperand &array) {
    Access access(op.getAccess(array));
    if (access.domain == Domain::Uniform && mayBeWindow(array.get()) &&
        access.axes.front() == outer)
      return false;
    llvm::erase_if(access.axes, [&](int axis) {
      return axis == kUnit || isOneInteger(op.getExtents()[axis]);
    });
    const int *found = llvm::find(access.axes, outer);
    if (found == access.axes.end())
      return !llvm::is_contained(access.axes, inner);
    return found + 1 != access.axes.end() && found[1] == inner &&
           !access.stretch[outer] && !access.stretch[inner];
  });
}

FeatureSpace::FeatureSpace(GenericOp op) : op(op), analysis(op) {
  AxisSet free = analysis.getFreeAxes();
  // Folded axes go last, whatever their numbers.
  for (AxisSet kind : {free, analysis.getFoldedAxes()}) {
    for (int axis : llvm::seq<int>(static_cast<int>(op.getNumAxes()))) {
      int64_t extent = getConstantIntValue(op.getExtents()[axis]).value_or(-1);
      if (!kind[axis] || extent == 1)
        continue;
      if (groups.empty() || !free[axis] ||
          !areAdjacent(op, static_cast<int>(groups.back().back()), axis)) {
        groups.emplace_back();
        shape.push_back(1);
      }
      groups.back().push_back(axis);
      if (extent < 0 || ShapedType::isDynamic(shape.back()) ||
          llvm::MulOverflow(shape.back(), extent, shape.back()))
        shape.back() = ShapedType::kDynamic;
    }
  }
}

AxisSet FeatureSpace::simplify(AxisSet original) const {
  AxisSet axes;
  for (auto [axis, group] : llvm::enumerate(groups))
    axes[axis] = original[group.front()];
  return axes;
}

std::optional<unsigned> FeatureSpace::findAxis(unsigned axis) const {
  for (auto [simplified, group] : llvm::enumerate(groups))
    if (group.back() == axis)
      return simplified;
  return std::nullopt;
}

std::optional<unsigned>
FeatureSpace::findInnermostAxis(const Access &access) const {
  for (int own : llvm::reverse(access.axes))
    if (std::optional<unsigned> axis =
            own == kUnit ? std::nullopt : findAxis(own))
      return axis;
  return std::nullopt;
}

std::optional<unsigned> FeatureSpace::findTransposedAxis() const {
  GenericOp generic = op;
  if (generic.getGraph() || analysis.getFoldedAxes().any() || groups.empty())
    return std::nullopt;
  unsigned last = getNumAxes() - 1;
  for (OpOperand &input : generic.getInputsMutable()) {
    Access access(generic.getAccess(input));
    if (getAxes(access)[last] && access.stretch.none() &&
        findInnermostAxis(access) != last)
      return findInnermostAxis(access);
  }
  return std::nullopt;
}

int64_t FeatureSpace::getDivisor(unsigned axis, int64_t most) const {
  int64_t divisor = 1;
  for (unsigned own : groups[axis])
    divisor *=
        std::gcd(getConstantIntValue(getOp().getExtents()[own]).value_or(1),
                 most / divisor);
  return divisor;
}

std::optional<int64_t> FeatureSpace::getSize(AxisSet axes) const {
  int64_t size = 1;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (axes[axis] && (ShapedType::isDynamic(extent) ||
                       llvm::MulOverflow(size, extent, size)))
      return std::nullopt;
  return size;
}

SmallVector<Value> FeatureSpace::buildExtents(LoopBuilder &b,
                                              ValueRange own) const {
  return llvm::map_to_vector(groups, [&](ArrayRef<unsigned> group) {
    Value extent = b.index(1);
    for (unsigned axis : group)
      extent = b.mul(extent, own[axis]);
    return extent;
  });
}

Value mlir::ew::codegen::buildSize(LoopBuilder &b, ValueRange extents,
                                   AxisSet axes) {
  Value size = b.index(1);
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (axes[axis])
      size = b.mul(size, extent);
  return size;
}
