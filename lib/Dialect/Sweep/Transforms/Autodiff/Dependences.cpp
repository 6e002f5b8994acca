//===- Dependences.cpp - What a gradient flows through --------------------===//

#include "Dependences.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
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

bool sweep::stopsGradient(Value value) {
  return value.getDefiningOp<ew::StopGradientOp>() ||
         (value.getDefiningOp<GenericOp>() &&
          Map::match<ew::StopGradientOp>(value));
}

bool sweep::isSavedResult(func::FuncOp function, unsigned number) {
  return function.getResultAttr(number, ew::EWDialect::kSavedAttrName) &&
         isa<TensorType>(function.getResultTypes()[number]);
}

SetVector<Value> sweep::findReachedInputs(Value value, Region &scope,
                                          bool followsIntegers) {
  SetVector<Value> reached, inputs;
  if (holdsFloats(value.getType()))
    reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    value = reached[next];
    bool isFloat = holdsFloats(value.getType());
    Operation *op = value.getDefiningOp();
    if (!op || op->getParentRegion() != &scope) {
      if (isFloat)
        inputs.insert(value);
    } else if ((isFloat || followsIntegers) && !stopsGradient(value) &&
               !isa<tensor::DimOp>(op)) {
      reached.insert_range(getSources(op));
    }
  }
  return inputs;
}

void sweep::eraseVariable(VariableOp op) {
  op.replaceAllUsesWith(op.getValue());
  op.erase();
}

void sweep::eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

BitVector sweep::findReachedArguments(func::FuncOp function, unsigned result,
                                      bool followsIntegers) {
  // A float that is bitcast to integers has a gradient that must be refused,
  // and not taken for none.
  function->getParentOp()->walk([&](arith::BitcastOp op) {
    followsIntegers |= holdsFloats(op.getIn().getType());
  });
  BitVector arguments(function.getNumArguments());
  for (Value input :
       findReachedInputs(function.front().getTerminator()->getOperand(result),
                         function.getBody(), followsIntegers))
    arguments.set(cast<BlockArgument>(input).getArgNumber());
  return arguments;
}

void sweep::setSignature(func::FuncOp function, FunctionType declared) {
  function.setFunctionType(
      declared.clone(function.front().getArgumentTypes(),
                     function.front().back().getOperandTypes()));
  function->removeAttr(ew::EWDialect::kDeclaredAttrName);
  if (declared != function.getFunctionType())
    function->setAttr(ew::EWDialect::kDeclaredAttrName,
                      TypeAttr::get(declared));
}

bool sweep::areElementsRead(BlockArgument argument) {
  return !isa<TensorType>(argument.getType()) ||
         !llvm::all_of(argument.getUsers(), llvm::IsaPred<tensor::DimOp>);
}
