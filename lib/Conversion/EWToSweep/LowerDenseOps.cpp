//===- LowerDenseOps.cpp - Lowering elementwise ops -----------------------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

static void lowerScalarOp(LoweringContext &context, Operation *op) {
  Operation *before = op->getPrevNode();
  SmallVector<Value> results = buildArithmetic(context, op, op->getOperands());
  // Outside a sweep, a guard is an assertion.
  auto first =
      before ? std::next(before->getIterator()) : op->getBlock()->begin();
  for (Operation &built :
       llvm::make_early_inc_range(llvm::make_range(first, op->getIterator()))) {
    if (auto guard = dyn_cast<GuardOp>(built)) {
      ImplicitLocOpBuilder b(op->getLoc(), guard);
      ewrt::AssertOp::create(b, guard.getCondition(), guard.getMessage(),
                             ValueRange());
      guard.replaceAllUsesWith(guard.getValue());
      guard.erase();
    }
  }
  context.replaceOp(results);
}

static void lowerElementwise(LoweringContext &context, Operation *op) {
  SmallVector<Value> shape;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    SmallVector<Value> own = buildShape(context, operand.get());
    for (auto [axis, extent] : llvm::enumerate(shape))
      own[axis] = context.requireEqual(
          extent, own[axis],
          "needs operands of one shape, but axis " + Twine(axis) +
              " has the extents {0} and {1}");
    shape = own;
  }

  SmallVector<Value> results;
  for (unsigned result : llvm::seq(op->getNumResults())) {
    SweepBuilder sweep(context.getLoc(), shape);
    auto elements = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return isa<TensorType>(operand.getType()) ? sweep.addInput(operand)
                                                : operand;
    });
    results.push_back(sweep.buildWithResult(
        context, buildArithmetic(sweep.bodyBuilder, op, elements)[result]));
  }
  context.replaceOp(results);
}

bool ew::lowerDenseOp(LoweringContext &context, Operation *op) {
  if (!OpTrait::hasElementwiseMappableTraits(op))
    return false;
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    lowerElementwise(context, op);
  else
    lowerScalarOp(context, op);
  return true;
}
