//===- Fuse.cpp - The order in which the rules of fusion apply ------------===//

#include "Dialect/Sweep/Transforms/LooseBounds.h"
#include "FusionRules.h"
#include "StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

#include <cmath>

namespace mlir::ew {
#define GEN_PASS_DEF_FUSESWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// The most that fusion may multiply the arithmetic on edges by.
constexpr double kMaxWorkRatio = 4;
/// For each attempt, the operations for each element past which a value is
/// stored rather than computed twice.
constexpr double kMaxCosts[] = {INFINITY, 32, 8, 2, 0};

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
public:
  using Base::Base;

private:
  using Rule = GenericOp (*)(GenericOp);

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    shareLooseBounds(function);
    apply(reduceRowsAsEdges);
    if (!keepApart) {
      storeFactors(function);
      fuseWithinBudget();
    }
    apply(transposeStridedInput);

    eraseRepeatedChecks(function);
    function.walk([](GenericOp op) { setStored(op, false); });
    function.walk([](arith::MulFOp op) {
      op.setFastmath(op.getFastmath() & arith::FastMathFlags::contract);
    });
  }

  void fuse() {
    apply(inlineProducer, /*lastFirst=*/true);
    apply(joinContraction);
    apply(mergeProducer);
    apply(mergeSibling);
    apply(factorOutScale);
    apply(storeInSweepOrder);
    // The copies that this has made can compute what they store.
    apply(inlineProducer, /*lastFirst=*/true);
  }

  /// Only the fused sweeps show how often a value is computed, since merging
  /// shares work. So this fuses, counts, and if need be starts again with more
  /// values stored. If no attempt succeeds, the sweeps stay apart.
  void fuseWithinBudget() {
    func::FuncOp function = getOperation();
    OwningOpRef<func::FuncOp> unfused = function.clone();
    SmallVector<double> unfusedWork = countEdgeWork(function);
    auto isWithinBudget = [&] {
      return llvm::all_of(
          llvm::zip_longest(countEdgeWork(function), unfusedWork),
          [](auto pair) {
            auto [fused, apart] = pair;
            return fused.value_or(0) <= kMaxWorkRatio * apart.value_or(0);
          });
    };

    for (double maxCost : kMaxCosts) {
      if (std::isfinite(maxCost))
        storeCostlyValues(function, maxCost);
      fuse();
      if (isWithinBudget())
        return;
      OwningOpRef<func::FuncOp> copy = unfused->clone();
      function.getBody().takeBody(copy->getBody());
    }
  }

  /// Applies `rule` to each sweep for as long as it changes that sweep.
  void apply(Rule rule, bool lastFirst = false) {
    SmallVector<GenericOp> ops;
    getOperation().walk([&](GenericOp op) {
      if (isFusable(op))
        ops.push_back(op);
    });
    if (lastFirst)
      std::ranges::reverse(ops);

    bool hasChanged = false;
    for (GenericOp op : ops) {
      while (isLive(op)) {
        bool wasStored = isStored(op);
        op = rule(op);
        if (!op)
          break;
        setStored(op, wasStored);
        hasChanged = true;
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
