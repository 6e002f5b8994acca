//===- Dependences.cpp - What a gradient flows through --------------------===//

#include "Dependences.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

SetVector<Value> sweep::getSources(Operation *op) {
  SetVector<Value> sources;
  sources.insert_range(op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), sources);
  return sources;
}

bool sweep::isSavedResult(func::FuncOp function, unsigned number) {
  return function.getResultAttr(number, ew::EWDialect::kSavedAttrName) &&
         isa<TensorType>(function.getResultTypes()[number]);
}

BitVector sweep::findReachedArguments(func::FuncOp function, unsigned result) {
  // A float that is bitcast to integers has a gradient that must be refused,
  // and not taken for none.
  bool followsIntegers = function->getParentOp()
                             ->walk([](arith::BitcastOp op) {
                               return holdsFloats(op.getIn().getType())
                                          ? WalkResult::interrupt()
                                          : WalkResult::advance();
                             })
                             .wasInterrupted();

  BitVector arguments(function.getNumArguments());
  SetVector<Value> reached;
  reached.insert(function.front().getTerminator()->getOperand(result));
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (!holdsFloats(value.getType()) && (!followsIntegers || next == 0))
      continue;
    if (value.getDefiningOp<ew::StopGradientOp>())
      continue;
    if (Operation *op = value.getDefiningOp())
      reached.insert_range(getSources(op));
    else if (holdsFloats(value.getType()))
      arguments.set(cast<BlockArgument>(value).getArgNumber());
  }
  return arguments;
}

bool sweep::areElementsRead(BlockArgument argument) {
  return !isa<TensorType>(argument.getType()) ||
         !llvm::all_of(argument.getUsers(), llvm::IsaPred<tensor::DimOp>);
}
