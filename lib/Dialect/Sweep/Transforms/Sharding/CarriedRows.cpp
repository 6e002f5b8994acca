//===- CarriedRows.cpp - Numbers of rows across control flow --------------===//
//
// A rank cannot tell from its own rows how many there are in all. So
//
//   %y = scf.if %c { scf.yield %a } else { scf.yield %b }
//
// becomes
//
//   %own, %rows = scf.if %c { scf.yield %a, %m } else { scf.yield %b, %n }
//   %y = sweep.reshape %own[%rows, ...]
//
//===----------------------------------------------------------------------===//

#include "CarriedRows.h"

#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::sweep;

bool sweep::hasCarriedRows(Value tensor) {
  auto type = dyn_cast<TensorType>(tensor.getType());
  Operation *op = isa<OpResult>(tensor)
                      ? tensor.getDefiningOp()
                      : tensor.getParentBlock()->getParentOp();
  return type && type.getRank() > 0 && ew::isControlFlow(op) &&
         !ew::findLoopInit(tensor);
}

/// Gives the uses of `tensor` to a view of it with `rows`.
static void insertView(Value tensor, Value rows) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(tensor.getUses()));
  ImplicitLocOpBuilder b(tensor.getLoc(), tensor.getContext());
  b.setInsertionPointAfterValue(tensor);
  SmallVector<Value> shape = buildShape(b, tensor);
  shape.front() = rows;
  Value view = ReshapeOp::create(b, tensor.getType(), tensor, shape);
  for (OpOperand *use : uses)
    use->set(view);
}

static void exposeRows(Operation *op) {
  auto numbers = llvm::filter_to_vector(
      llvm::seq(op->getNumResults()),
      [&](unsigned number) { return hasCarriedRows(op->getResult(number)); });
  if (numbers.empty())
    return;

  // Growing a terminator moves its operands.
  auto sent = llvm::map_to_vector(
      ew::getCarriedValues(op), [](const ew::CarriedValue &own) {
        return llvm::map_to_vector(own.senders, [](OpOperand *sender) {
          return std::pair(sender->getOwner(), sender->get());
        });
      });
  ImplicitLocOpBuilder b(op->getLoc(), op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.types.append(numbers.size(), b.getIndexType());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wider = b.create(state);
  op->replaceAllUsesWith(wider->getResults().drop_back(numbers.size()));
  op->erase();

  for (auto [number, rows] : llvm::zip_equal(
           numbers, wider->getResults().take_back(numbers.size()))) {
    for (auto [terminator, tensor] : sent[number]) {
      b.setInsertionPoint(terminator);
      terminator->insertOperands(terminator->getNumOperands(),
                                 buildExtent(b, tensor, 0));
    }
    insertView(wider->getResult(number), rows);
    if (auto loop = dyn_cast<scf::WhileOp>(wider)) {
      Value own =
          loop.getAfterBody()->addArgument(rows.getType(), rows.getLoc());
      insertView(loop.getAfterArguments()[number], own);
    }
  }
}

void sweep::exposeCarriedRows(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (isa<scf::IfOp, scf::WhileOp>(op))
      exposeRows(op);
  });
  function.walk([](tensor::DimOp op) {
    if (auto view = op.getSource().getDefiningOp<ReshapeOp>();
        view && op.getConstantIndex() == 0)
      op.replaceAllUsesWith(view.getExtents().front());
    if (op->use_empty())
      op.erase();
  });
}
