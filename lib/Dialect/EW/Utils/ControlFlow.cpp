//===- ControlFlow.cpp - What loops and branches pass on ------------------===//

#include "edgewise/Dialect/EW/Utils/ControlFlow.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ew;

bool ew::isControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op);
}

SmallVector<CarriedValue> ew::getCarriedValues(Operation *op) {
  SmallVector<CarriedValue> carried;
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [result, argument, sent] :
         llvm::zip_equal(loop.getResults(), loop.getAfterArguments(),
                         loop.getConditionOp().getArgsMutable()))
      carried.push_back({{result, argument}, {&sent}});
    for (auto [argument, init, sent] :
         llvm::zip_equal(loop.getBeforeArguments(), loop.getInitsMutable(),
                         loop.getYieldOp()->getOpOperands()))
      carried.push_back({{argument}, {&init, &sent}});
    return carried;
  }
  for (OpResult result : op->getResults()) {
    CarriedValue &own = carried.emplace_back(CarriedValue{{result}, {}});
    for (Region &region : op->getRegions())
      own.senders.push_back(
          &region.front().back().getOpOperand(result.getResultNumber()));
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      own.receivers.push_back(loop.getTiedLoopRegionIterArg(result));
      own.senders.push_back(loop.getTiedLoopInit(result));
    }
  }
  return carried;
}

/// The condition's value number `number` has an initial one if either region
/// just passes it through.
static Value findForwardedInit(scf::WhileOp loop, unsigned number) {
  for (auto [init, argument, yielded] :
       llvm::zip_equal(loop.getInits(), loop.getBeforeArguments(),
                       loop.getYieldOp().getResults()))
    if (loop.getConditionOp().getArgs()[number] == argument ||
        yielded == loop.getAfterArguments()[number])
      return init;
  return nullptr;
}

Value ew::findLoopInit(Value value) {
  if (auto result = dyn_cast<OpResult>(value)) {
    if (auto loop = dyn_cast<scf::ForOp>(result.getOwner()))
      return loop.getTiedLoopInit(result)->get();
    auto loop = dyn_cast<scf::WhileOp>(result.getOwner());
    return loop ? findForwardedInit(loop, result.getResultNumber()) : Value();
  }
  auto argument = cast<BlockArgument>(value);
  Operation *parent = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast_if_present<scf::ForOp>(parent))
    return argument == loop.getInductionVar()
               ? Value()
               : loop.getTiedLoopInit(argument)->get();
  auto loop = dyn_cast_if_present<scf::WhileOp>(parent);
  if (!loop)
    return nullptr;
  return argument.getOwner() == loop.getBeforeBody()
             ? loop.getInits()[argument.getArgNumber()]
             : findForwardedInit(loop, argument.getArgNumber());
}
