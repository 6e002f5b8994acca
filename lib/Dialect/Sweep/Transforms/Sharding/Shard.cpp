//===- Shard.cpp - Rewrites a function for one of several ranks -----------===//
//
// 1. `ShardingAnalysis` finds the tensors whose rows are nodes or edges.
// 2. `RankSignature` makes the function take its rank's rows of those, and
//    further arguments that say which rows they are.
// 3. `ExchangeCut` chooses where rows cross between ranks: of the values from
//    which a needed row can be computed, those with the fewest bytes per row.
// 4. `Sharder` rewrites each op. Three things need other ranks: reading rows at
//    an end of the edges that the rank does not own, reducing into such an end,
//    and folding along rows that are split.
//
//   %g = sweep.graph from %src in %n
//   %m = sweep.generic %g ins(%x at source) outs(... at edge)
//
// becomes
//
//   %halo = ewrt.halo %src ...        // which rows of others this rank needs
//   %local = ewrt.halo_list %halo     // %src, renumbered to the visible rows
//   %seen = ewrt.halo_move %halo, %x  // those rows
//   %g = sweep.graph from %local in %numVisible
//   %m = sweep.generic %g ins(%seen at source) outs(... at edge)
//
//===----------------------------------------------------------------------===//

#include "CarriedRows.h"
#include "Dialect/Sweep/Transforms/LooseBounds.h"
#include "Sharder.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Stages.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_SHARDSWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// Gives each reader its own copy of a tensor that has no inputs, such as a
/// splat. If two readers shared one, the analysis would split their rows alike.
static void separateSplats(func::FuncOp function) {
  function.walk([](Operation *op) {
    auto sweep = dyn_cast<GenericOp>(op);
    if (isa<IotaOp, tensor::EmptyOp>(op) ||
        (sweep && !sweep.getGraph() && sweep.getInputs().empty()))
      while (op->getResult(0).hasNUsesOrMore(2))
        op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
  });
}

static LogicalResult shard(func::FuncOp function, int64_t numRanks) {
  unifyLooseBounds(function);
  exposeCarriedRows(function);
  separateSplats(function);
  FailureOr<ShardingAnalysis> analysis = ShardingAnalysis::analyze(function);
  if (failed(analysis))
    return failure();

  // Questions about an argument's rows are answered by `RankSignature`.
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto dim = dyn_cast<tensor::DimOp>(op);
    if (!dim || !dim.getConstantIndex() ||
        !llvm::is_contained(function.getArguments(), dim.getSource()))
      ops.push_back(op);
    return isa<GenericOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  Sharder sharder(function, *analysis);
  for (Operation *op : ops)
    if (failed(sharder.rewrite(op)))
      return failure();
  sharder.finish(numRanks);

  // What was replaced is no longer valid.
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      op->erase();
  return success();
}

namespace {
struct ShardSweepsPass : sweep::impl::ShardSweepsPassBase<ShardSweepsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyOnTensors(getOperation(), getArgument())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && failed(shard(function, ranks)))
        return signalPassFailure();
  }
};
} // namespace
