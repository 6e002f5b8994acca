//===- MoveLinearMaps.cpp - Matmuls on nodes in place of edges ------------===//
//
// A graph has several times as many edges as nodes, so a matmul should run on
// the nodes wherever linearity allows. After `--sweep-simplify` has split those
// that read a concatenation, three patterns apply until none does:
//
// 1. Hoist: `gather(x) @ w` becomes `gather(x @ w)`, with the same bits.
// 2. Distribute: `(gather(x) - gather(y)) @ w` becomes two products to hoist.
// 3. Sink: `sum(c * (h @ w + b))` becomes `sum(c * h) @ w + sum(c * b)`.
//
//   %m = sweep.generic %g ins(%x at source) outs(... at edge)
//   %y = sweep.generic ins(%m, %w) { mulf, fold }
//
// becomes
//
//   %p = sweep.generic ins(%x, %w) { mulf, fold }
//   %y = sweep.generic %g ins(%p at source) outs(... at edge)
//
// The last two change the order of a sum, so only feature extents decide on
// them. A rounding to a narrower type is a sweep of its own, which no pattern
// crosses. Where examples show more nodes than edges, the products run on the
// edges.
//
// The gradient of hoisted weights sums over all nodes, where a NaN that no edge
// reads would be multiplied by 0. So for a gradient, those nodes are set to 0.
//
//===----------------------------------------------------------------------===//

#include "LinearMaps.h"
#include "edgewise/Dialect/Sweep/Analysis/SizeEstimates.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Stages.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_MOVELINEARMAPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// Returns the arrays of indices that the examples show to be fewer than their
/// nodes.
static DenseSet<Value> findSparseIndices(func::FuncOp function) {
  SizeEstimates sizes(function);
  DenseSet<Value> sparse;
  function.walk([&](GraphOp op) {
    Edges edges = *Edges::of(op);
    for (Edges::End end : {edges.source, edges.destination})
      if (end && sizes.isKnown(end.indices) &&
          !end.bound.getDefiningOp<IndexBoundOp>() &&
          sizes.get(end.bound) > sizes.getExtent(end.indices, 0))
        sparse.insert(end.indices);
  });
  return sparse;
}

namespace {
struct MoveLinearMapsPass
    : sweep::impl::MoveLinearMapsPassBase<MoveLinearMapsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyOnTensors(getOperation(), getArgument())))
      return signalPassFailure();
    DenseSet<Value> sparseIndices = findSparseIndices(getOperation());
    bool masks = forGradient;
    getOperation().walk([&](PullbackOp) { masks = true; });
    RewritePatternSet patterns(&getContext());
    populateHoistLinearMapPatterns(patterns, sparseIndices, masks);
    populateSinkLinearMapPatterns(patterns, sparseIndices);
    // Gradients are taken of the arithmetic as it was written.
    if (failed(applyPatternsGreedily(
            getOperation(), std::move(patterns),
            GreedyRewriteConfig()
                .setUseTopDownTraversal()
                .setRegionSimplificationLevel(
                    GreedySimplifyRegionLevel::Disabled)
                .setMaxIterations(GreedyRewriteConfig::kNoLimit)
                .enableFolding(false)
                .enableConstantCSE(false))))
      signalPassFailure();
  }
};
} // namespace
