//===- SweepOps.cpp - The ops around and inside sweep.generic -------------===//

#include "edgewise/Dialect/EW/IR/Effects.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

#define GET_OP_CLASSES
#include "edgewise/Dialect/Sweep/IR/SweepOps.cpp.inc"

//===----------------------------------------------------------------------===//
// GraphOp and IndexBoundOp
//===----------------------------------------------------------------------===//

LogicalResult GraphOp::verify() {
  if ((getSrc() || getDst()) == static_cast<bool>(getNumEdges()))
    return emitOpError("needs either index arrays or a number of edges");
  if (!getSrc() != !getNumSources() || !getDst() != !getNumDestinations())
    return emitOpError("needs a number of nodes with each index array");
  return success();
}

OpFoldResult GraphOp::fold(FoldAdaptor) {
  return succeeded(tensor::foldTensorCast(*this)) ? getResult() : Value();
}

void GraphOp::getEffects(ew::Effects &effects) {
  ew::addArrayEffects(*this, effects);
}

OpFoldResult IndexBoundOp::fold(FoldAdaptor) {
  return succeeded(tensor::foldTensorCast(*this)) ? getResult() : Value();
}

void IndexBoundOp::getEffects(ew::Effects &effects) {
  ew::addArrayEffects(*this, effects);
}

//===----------------------------------------------------------------------===//
// ReshapeOp and IotaOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyExtents(Operation *op, ValueRange extents) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (std::ssize(extents) != type.getRank())
    return op->emitOpError() << "needs an extent for each axis of " << type;
  return success();
}

LogicalResult ReshapeOp::verify() {
  if (getSource().getType().getElementType() != getType().getElementType())
    return emitOpError("cannot change the element type");
  return verifyExtents(*this, getExtents());
}

LogicalResult IotaOp::verify() { return verifyExtents(*this, getExtents()); }

//===----------------------------------------------------------------------===//
// PullbackOp
//===----------------------------------------------------------------------===//

LogicalResult PullbackOp::verify() {
  if (getOutputs().getTypes() != getCotangents().getTypes() ||
      getVariables().getTypes() != getGradients().getTypes())
    return emitOpError(
        "needs a cotangent like each output, and a result like each variable");
  for (Value variable : getVariables())
    if (!variable.getDefiningOp<VariableOp>() ||
        variable.getParentBlock() != (*this)->getBlock() ||
        !isa<FloatType>(getElementTypeOrSelf(variable)))
      return emitOpError("needs variables of floats from its own block");
  return success();
}

//===----------------------------------------------------------------------===//
// MatmulOp
//===----------------------------------------------------------------------===//

void MatmulOp::getEffects(ew::Effects &effects) {
  ew::addArrayEffects(*this, effects);
}

//===----------------------------------------------------------------------===//
// ReduceOp and FoldOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyReducer(Operation *op, arith::AtomicRMWKind kind) {
  using enum arith::AtomicRMWKind;
  Type type = op->getResult(0).getType();
  bool isForFloats = llvm::is_contained(
      {addf, mulf, maximumf, minimumf, maxnumf, minnumf}, kind);
  if (kind == assign || isForFloats != isa<FloatType>(type) || type.isIndex() ||
      (isForFloats && type.getIntOrFloatBitWidth() < 32))
    return op->emitOpError() << "cannot combine " << type << " by "
                             << arith::stringifyAtomicRMWKind(kind);
  return success();
}

LogicalResult ReduceOp::verify() {
  if (getType().isIntOrFloat() && getType().getIntOrFloatBitWidth() < 32)
    return emitOpError() << "reduces in 32 bits or more, not in " << getType();
  return verifyReducer(*this, getKind());
}

LogicalResult FoldOp::verify() { return verifyReducer(*this, getKind()); }
