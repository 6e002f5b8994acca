//===- MessagePassing.cpp - Shapes of the message-passing ops -------------===//

#include "edgewise/Dialect/EW/IR/MessagePassing.h"

#include "mlir/Dialect/Traits.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

#include "edgewise/Dialect/EW/IR/EWInterfaces.cpp.inc"

template <unsigned Size>
static SmallVector<NamedTensor, Size>
dropAbsent(SmallVector<NamedTensor, Size> tensors) {
  llvm::erase_if(tensors, [](NamedTensor tensor) { return !tensor; });
  return tensors;
}

SmallVector<NamedTensor, 2> MessagePassing::getInputs() const {
  return dropAbsent<2>({atSource, onEdge, atDestination});
}

SmallVector<NamedTensor, 3> MessagePassing::getPerEdgeOperands() const {
  return dropAbsent<3>({src, dst, onEdge});
}

std::string ew::formatShape(ArrayRef<int64_t> shape) {
  auto extents = llvm::map_range(shape, [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
  });
  return "[" + llvm::join(extents, ", ") + "]";
}

FailureOr<SmallVector<int64_t>>
MessagePassing::inferShape(Operation *op,
                           function_ref<InFlightDiagnostic()> emitError) const {
  auto fail = [&](const auto &...message) {
    if (emitError)
      (emitError() << ... << message);
    return failure();
  };

  NamedTensor edges;
  for (NamedTensor operand : getPerEdgeOperands()) {
    if (!edges || ShapedType::isDynamic(edges.getNumRows()))
      edges = operand;
    if (failed(
            verifyCompatibleDims({edges.getNumRows(), operand.getNumRows()})))
      return fail("needs one row per edge in both ", edges.name, " and ",
                  operand.name, ", but they are ", edges.getType(), " and ",
                  operand.getType());
  }

  // Inserting extents of 1 after axis 0 is NumPy's rule, on the features alone.
  SmallVector<NamedTensor, 2> inputs = getInputs();
  NamedTensor left = inputs.front(), right = inputs.back();
  std::optional<Layout> layout = getLayoutOf(op);
  SmallVector<int64_t> shape;
  if (!OpTrait::util::getBroadcastedShape(left.getFeatures(layout),
                                          right.getFeatures(layout), shape))
    return fail("cannot broadcast the features of ", left.name, ", ",
                left.getType(), ", against those of ", right.name, ", ",
                right.getType(),
                layout ? (", in " + stringifyLayout(*layout)).str() : "",
                ": counted from the last axis, extents must be equal or 1");
  // Upstream lets a dynamic extent stand against 0, but it can only be 0 or 1.
  for (NamedTensor input : inputs)
    for (auto [extent, own] : llvm::zip(
             llvm::reverse(shape), llvm::reverse(input.getFeatures(layout))))
      if (own == 0)
        extent = 0;

  int64_t numRows = ShapedType::kDynamic;
  if (!reduce)
    numRows = edges.getNumRows();
  else if (!outSize && atSource)
    numRows = atSource.getNumRows();
  shape.insert(shape.begin(), numRows);

  auto outType = cast<RankedTensorType>(op->getResult(0).getType());
  if (failed(verifyCompatibleShape(shape, outType.getShape())))
    return fail("has a result of type ", outType,
                ", but its operands give the shape ", formatShape(shape));
  if (op->getNumResults() > 1) {
    auto countType = cast<RankedTensorType>(op->getResult(1).getType());
    if (failed(verifyCompatibleDims(
            {numRows, outType.getDimSize(0), countType.getDimSize(0)})))
      return fail("needs a dst_count for each row of its result, ", outType,
                  " of shape ", formatShape(shape), ", but it is ", countType);
  }
  return shape;
}

LogicalResult MessagePassing::verify(Operation *op) const {
  return inferShape(op, [&] { return op->emitOpError(); });
}
