//===- ExpandGradients.cpp - Backward passes inside a function ------------===//
//
// 1. Each `sweep.pullback` is replaced by the backward pass of the ops before
// it,
//    as `--sweep-differentiate` builds that. An inner gradient comes earlier in
//    the function than an outer one, which therefore meets only sweeps.
// 2. The variables are replaced by their operands.
//
//   %v = sweep.variable %x
//   %y = sweep.generic ins(%v) { exp }
//   %dx = sweep.pullback(%y) with(%dy) by(%v)
//
// becomes
//
//   %dx = sweep.generic ins(%x, %dy) { exp, mulf }
//
//===----------------------------------------------------------------------===//

#include "Backward.h"
#include "Dependences.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_EXPANDGRADIENTSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

static LogicalResult expand(PullbackOp op) {
  Backward backward(op, op.getVariables());
  for (auto [number, output, cotangent] :
       llvm::enumerate(op.getOutputs(), op.getCotangents()))
    backward.seed(output, number, cotangent);
  if (failed(backward.run()))
    return failure();
  op->replaceAllUsesWith(
      llvm::map_to_vector(op.getVariables(), [&](Value variable) {
        return backward.getGradient(variable);
      }));
  op.erase();
  return success();
}

namespace {
struct ExpandGradientsPass
    : sweep::impl::ExpandGradientsPassBase<ExpandGradientsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<PullbackOp> ops;
    getOperation().walk([&](PullbackOp op) { ops.push_back(op); });
    for (PullbackOp op : ops)
      if (failed(expand(op)))
        return signalPassFailure();
    getOperation().walk(eraseVariable);
    if (ops.empty())
      return;

    OpPassManager cleanUp(func::FuncOp::getOperationName());
    cleanUp.addPass(simplify ? createSimplifySweepsPass() : createCSEPass());
    if (failed(runPipeline(cleanUp, getOperation())))
      signalPassFailure();
  }
};
} // namespace
