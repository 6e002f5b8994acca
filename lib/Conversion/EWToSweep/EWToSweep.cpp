//===- EWToSweep.cpp - Lowering public IR to sweeps -----------------------===//
//
// 1. Types lose their layouts and places, which `SourceOpInfo` keeps for each
//    op.
// 2. The ops are lowered from the top, so that each finds its operands' extents
//    as far known as they can be. Each `Lower*.cpp` has one family of ops.
// 3. What an op takes for granted about extents becomes an `ewrt.assert`.
//
// No sweep does more than one step, which keeps the rules for gradients small.
// Fusion joins them again later.
//
//   %out = ew.send_ue_recv mul sum %x, %w, %src, %dst
//
// becomes
//
//   %rows = sweep.generic %from ins(%x at source) outs(... at edge)
//   %messages = sweep.generic ins(%rows, %w) { mulf }
//   %out = sweep.generic %to ins(%messages at edge) outs(... at destination) {
//     sweep.reduce addf
//   }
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
using namespace mlir::sweep;

/// Replaces arithmetic on constant integers by its value.
static bool foldIntegers(LoweringContext &context, Operation *op) {
  SmallVector<Value> results;
  if (op->getNumOperands() == 0 || !sweep::isScalarArithmetic(op) ||
      !llvm::all_of(
          op->getOperands(),
          [](Value operand) { return getConstantIntValue(operand); }) ||
      failed(context.tryFold(op, results)) || results.empty())
    return false;
  context.replaceOp(results);
  return true;
}

/// Replaces an `scf.if` whose condition is known by the branch that it takes.
/// The other may well contradict the extents that are known, as each of TOSA's
/// broadcasts does. Adds the ops that are gone to `erased`.
static bool inlineTakenBranch(Operation *op, DenseSet<Operation *> &erased) {
  auto branch = dyn_cast<scf::IfOp>(op);
  std::optional<int64_t> condition =
      branch ? getConstantIntValue(branch.getCondition()) : std::nullopt;
  if (!condition)
    return false;
  Region &taken = *condition ? branch.getThenRegion() : branch.getElseRegion();
  if (!taken.empty()) {
    Block &block = taken.front();
    branch.replaceAllUsesWith(block.getTerminator()->getOperands());
    op->getBlock()->getOperations().splice(
        op->getIterator(), block.getOperations(), block.begin(),
        block.getTerminator()->getIterator());
  }
  op->walk([&](Operation *nested) { erased.insert(nested); });
  op->erase();
  return true;
}

namespace {
struct ConvertToSweepPass
    : ew::impl::ConvertToSweepPassBase<ConvertToSweepPass> {
  void runOnOperation() override {
    DenseMap<Operation *, SourceOpInfo> source = stripEncodings(getOperation());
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

    DenseSet<Operation *> erased;
    for (Operation *op : ops) {
      if (erased.contains(op) || inlineTakenBranch(op, erased))
        continue;
      LoweringContext context(op, source.at(op));
      PinScope pin(op, context.getSourceInfo().pin, /*includesAnchor=*/true);
      for (auto lower :
           {foldIntegers, lowerGraphOp, lowerDropout, lowerTransformOp,
            lowerPlaceOp, lowerRankOp, lowerShapeOp, lowerAssertion,
            lowerStructuredOp, lowerDenseOp})
        if (lower(context, op))
          break;
      if (failed(context.getStatus()))
        return signalPassFailure();
    }
  }
};
} // namespace
