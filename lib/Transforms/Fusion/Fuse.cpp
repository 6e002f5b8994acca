//===- Fuse.cpp - The order in which the rules of fusion apply ------------===//

#include "../LooseBounds.h"
#include "Fuser.h"
#include "edgewise/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::ew {
#define GEN_PASS_DEF_FUSESWEEPSPASS
#include "edgewise/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Erases the sweeps that nothing reads, and their views.
static void eraseUnread(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if ((isa<GenericOp>(op) || isView(op)) && op->use_empty())
      op->erase();
  });
}

/// Erases the checks of a graph that an earlier one has made.
static void eraseRepeatedChecks(func::FuncOp function) {
  DenseSet<std::pair<Value, Block *>> checked;
  function.walk([&](CheckOp op) {
    if (!checked.insert({op.getGraph(), op->getBlock()}).second)
      op.erase();
  });
}

namespace {
class FuseSweepsPass : public ew::impl::FuseSweepsPassBase<FuseSweepsPass> {
  using Rule = GenericOp (*)(GenericOp);

  void runOnOperation() override {
    shareLooseBounds(getOperation());
    apply(reduceRowsAsEdges);
    apply(inlineProducer, /*lastFirst=*/true);
    apply(mergeProducer);
    apply(mergeSibling);
    apply(factorOutScale);
    apply(storeInSweepOrder);
    // The copies that this has made can compute what they store.
    apply(inlineProducer, /*lastFirst=*/true);
    apply(transposeStridedInput);

    eraseRepeatedChecks(getOperation());
    getOperation().walk([](arith::MulFOp op) {
      op.setFastmath(op.getFastmath() & arith::FastMathFlags::contract);
    });
  }

  /// Applies `rule` to each sweep for as long as it changes that sweep.
  void apply(Rule rule, bool lastFirst = false) {
    SmallVector<GenericOp> ops;
    getOperation().walk([&](GenericOp op) {
      if (op.hasPureTensorSemantics() && !op.getSchedule() &&
          (!op.getGraph() || Edges::of(op.getGraph())))
        ops.push_back(op);
    });
    if (lastFirst)
      std::ranges::reverse(ops);

    bool hasChanged = false;
    for (GenericOp op : ops) {
      while (op && isLive(op)) {
        op = rule(op);
        hasChanged |= static_cast<bool>(op);
      }
    }
    if (!hasChanged)
      return;
    eraseUnread(getOperation());
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance(getOperation());
    eliminateCommonSubExpressions(rewriter, dominance, getOperation());
  }
};
} // namespace
