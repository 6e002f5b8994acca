//===- Shapes.cpp - Extents as values -------------------------------------===//

#include "edgewise/Dialect/Sweep/Utils/Shapes.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

bool sweep::isView(Operation *op) {
  return isa_and_nonnull<ReshapeOp, tensor::CastOp>(op);
}

Value sweep::skipCasts(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  return tensor;
}

/// Returns `tensor` from before any reshapes and casts.
static Value skipViews(Value tensor) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

OpResult sweep::findProducer(Value tensor) {
  tensor = skipViews(tensor);
  return tensor.getDefiningOp<GenericOp>() ? cast<OpResult>(tensor)
                                           : OpResult();
}

/// Returns an earlier tensor of the same shape, or null.
static Value findShapeSource(Value tensor) {
  if (Value init = ew::findLoopInit(tensor); init || isa<BlockArgument>(tensor))
    return init;
  auto result = cast<OpResult>(tensor);
  if (auto variable = dyn_cast<VariableOp>(result.getOwner()))
    return variable.getValue();
  if (auto gradient = dyn_cast<PullbackOp>(result.getOwner()))
    return gradient.getVariables()[result.getResultNumber()];
  if (auto cast = dyn_cast<tensor::CastOp>(result.getOwner()))
    return cast.getSource();
  if (auto transfer = dyn_cast<ew::TransferOp>(result.getOwner()))
    return transfer.getSource();
  if (auto op = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
    return op.getTiedOpOperand(result)->get();
  return nullptr;
}

Value sweep::buildExtent(ImplicitLocOpBuilder &builder, Value tensor,
                         int64_t axis) {
  // A type may promise more than is known, so the oldest tensor is asked.
  while (Value source = findShapeSource(tensor))
    tensor = source;
  if (auto reshape = tensor.getDefiningOp<ReshapeOp>())
    return reshape.getExtents()[axis];
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>();
      empty && empty.getType().isDynamicDim(axis))
    return empty.getDynamicSize(axis);
  if (auto iota = tensor.getDefiningOp<IotaOp>())
    return iota.getExtents()[axis];
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>()) {
    SmallVector<OpFoldResult> sizes;
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [own, size] : llvm::enumerate(slice.getMixedSizes()))
      if (!dropped[own])
        sizes.push_back(size);
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(),
                                           sizes[axis]);
  }
  return builder.createOrFold<tensor::DimOp>(tensor, axis);
}

SmallVector<Value> sweep::buildShape(ImplicitLocOpBuilder &builder,
                                     Value tensor) {
  return llvm::map_to_vector(
      llvm::seq(cast<ShapedType>(tensor.getType()).getRank()),
      [&](int64_t axis) { return buildExtent(builder, tensor, axis); });
}

RankedTensorType sweep::getTensorType(ValueRange shape, Type elementType) {
  // A negative extent stays dynamic, and fails when it is allocated.
  auto extents = llvm::map_to_vector(shape, [](Value extent) {
    int64_t known = getConstantIntValue(extent).value_or(-1);
    return known < 0 ? ShapedType::kDynamic : known;
  });
  return RankedTensorType::get(extents, elementType);
}

Value sweep::buildEmpty(ImplicitLocOpBuilder &builder, ValueRange shape,
                        Type elementType) {
  RankedTensorType type = getTensorType(shape, elementType);
  SmallVector<Value> dynamicExtents;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (type.isDynamicDim(axis))
      dynamicExtents.push_back(extent);
  return tensor::EmptyOp::create(builder, type, dynamicExtents);
}

Value sweep::buildIota(ImplicitLocOpBuilder &builder, ValueRange shape) {
  return IotaOp::create(builder, getTensorType(shape, builder.getI64Type()),
                        shape);
}

Value sweep::buildReshape(ImplicitLocOpBuilder &builder, Value tensor,
                          ValueRange shape) {
  tensor = skipViews(tensor);
  if (tensor.getDefiningOp<IotaOp>())
    return buildIota(builder, shape);
  if (llvm::equal(buildShape(builder, tensor), shape, isSameExtent))
    return tensor;
  return ReshapeOp::create(builder,
                           getTensorType(shape, getElementTypeOrSelf(tensor)),
                           tensor, shape);
}

bool sweep::isSameExtent(Value left, Value right) {
  if (isEqualConstantIntOrValue(left, right))
    return true;
  auto leftDim = left.getDefiningOp<tensor::DimOp>();
  auto rightDim = right.getDefiningOp<tensor::DimOp>();
  return leftDim && rightDim && leftDim.getSource() == rightDim.getSource() &&
         isEqualConstantIntOrValue(leftDim.getIndex(), rightDim.getIndex());
}

/// Returns `ask` of an extent, which is built outside the program.
static auto inspectExtent(Value tensor, int64_t axis, auto ask) {
  Block scratch;
  ImplicitLocOpBuilder builder(tensor.getLoc(), tensor.getContext());
  builder.setInsertionPointToStart(&scratch);
  return ask(buildExtent(builder, tensor, axis));
}

std::optional<int64_t> sweep::getStaticExtent(Value tensor, int64_t axis) {
  return inspectExtent(tensor, axis,
                       [](Value own) { return getConstantIntValue(own); });
}

bool sweep::hasExtent(Value tensor, int64_t axis, OpFoldResult extent) {
  return inspectExtent(tensor, axis, [&](Value own) {
    auto value = dyn_cast<Value>(extent);
    return value ? isSameExtent(value, own)
                 : isEqualConstantIntOrValue(extent, own);
  });
}

std::optional<int64_t> sweep::getRowBytes(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  ArrayRef<int64_t> features = type.getShape().drop_front(type.getRank() > 0);
  if (!ShapedType::isStaticShape(features))
    return std::nullopt;
  return ShapedType::getNumElements(features) * ew::getElementBytes(type);
}

bool sweep::keepsRows(Value view, Value source) {
  if (view == source)
    return true;
  if (cast<ShapedType>(view.getType()).getRank() == 0 ||
      cast<ShapedType>(source.getType()).getRank() == 0)
    return false;
  return inspectExtent(
             view, 0, [&](Value rows) { return hasExtent(source, 0, rows); }) ||
         (getRowBytes(view).value_or(0) > 0 &&
          getRowBytes(view) == getRowBytes(source));
}

void sweep::replaceTensor(ImplicitLocOpBuilder &builder, Value old,
                          Value replacement) {
  if (replacement.getType() != old.getType())
    replacement = tensor::CastOp::create(builder, old.getType(), replacement);
  old.replaceAllUsesWith(replacement);
}
