//===- EWToSweep.cpp - Lowering public IR to sweeps -----------------------===//
//
// One walk from the top, so that an op finds its operands already lowered and
// their extents as far known as they can be.
//
//===----------------------------------------------------------------------===//

#include "LoweringContext.h"
#include "edgewise/Conversion/Passes.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTTOSWEEPPASS
#include "edgewise/Conversion/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

/// Replaces arithmetic on constant integers by its value.
static bool foldIntegers(Lowering &lowering, Operation *op) {
  SmallVector<Value> results;
  if (op->getNumOperands() == 0 || !sweep::isScalarArithmetic(op) ||
      !llvm::all_of(
          op->getOperands(),
          [](Value operand) { return getConstantIntValue(operand); }) ||
      failed(lowering.tryFold(op, results)) || results.empty())
    return false;
  lowering.replaceOp(results);
  return true;
}

namespace {
struct ConvertToSweepPass
    : ew::impl::ConvertToSweepPassBase<ConvertToSweepPass> {
  void runOnOperation() override {
    DenseMap<Operation *, Labels> labels = eraseLabels(getOperation());
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      // A sweep's outputs are not read, so they need no zeros.
      if (!isa<tensor::EmptyOp>(op) ||
          llvm::none_of(op->getUsers(), llvm::IsaPred<sweep::GenericOp>))
        ops.push_back(op);
      return isa<linalg::LinalgOp, sweep::GenericOp>(op)
                 ? WalkResult::skip()
                 : WalkResult::advance();
    });

    for (Operation *op : ops) {
      Lowering lowering(op, labels.at(op));
      PinScope pin(op, lowering.getLabels().pin, /*includesAnchor=*/true);
      for (auto lower :
           {foldIntegers, lowerGraphOp, lowerDropout, lowerTransformOp,
            lowerPlaceOp, lowerRankOp, lowerShapeOp, lowerDenseOp})
        if (lower(lowering, op))
          break;
      if (failed(lowering.getStatus()))
        return signalPassFailure();
    }
  }
};
} // namespace
