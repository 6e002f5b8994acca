//===- Fuse.cpp - The order in which the rules of fusion apply ------------===//
//
// Lowering and differentiation leave one sweep, and one tensor, for each step.
// This pass makes one sweep of each kernel:
//
// 1. Bounds on the same indices are made equal, so that their sweeps can merge,
//    and sums over all rows become sweeps that threads can share.
// 2. A product with a matrix for each type becomes a matmul. The factors of
//    matmuls are marked as stored, and so is what several sweeps would compute
//    from those or from the results of matmuls.
// 3. From the last sweep to the first, each takes in the bodies of its per-edge
//    and cheap producers. Elementwise work then joins the matmul before it.
// 4. Sweeps over the same destinations are merged: producers, then siblings.
// 5. Each sweep is tuned alone. A softmax divides once for each node instead of
//    each edge, and static edge values are put in the order of the grouping.
// 6. If the arithmetic on edges has more than quadrupled, steps 3 to 5 are done
//    again with the costliest values stored. If that never suffices, nothing is
//    fused.
// 7. An input that would be read across its rows is transposed beforehand.
//
//   %m = sweep.generic %g ins(%x at source) outs(... at edge)
//   %p = sweep.generic ins(%m, %w) { mulf }
//   %s = sweep.generic %g ins(%p at edge) outs(... at destination) { reduce }
//
// becomes
//
//   %s = sweep.generic %g ins(%x at source, %w at edge)
//            outs(... at destination) { mulf, reduce }
//
// `WhyNotFused.cpp` reports why any two sweeps are still two.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Sweep/Transforms/LooseBounds.h"
#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "StoreOrRecompute.h"
#include "WhyNotFused.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

#include <cmath>

namespace mlir::sweep {
#define GEN_PASS_DEF_FUSESWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// The most that fusion may multiply the arithmetic on edges by.
constexpr double kMaxWorkRatio = 4;
/// For each attempt, the operations for each element past which a value is
/// stored rather than computed twice.
constexpr double kMaxCosts[] = {INFINITY, 32, 8, 2, 0};

/// Siblings further back than this belong to other layers.
constexpr int kMaxSiblingsTried = 12;

/// Compares the work at each depth of loops.
static bool isWithin(ArrayRef<double> fused, ArrayRef<double> unfused,
                     double ratio) {
  return llvm::all_of(llvm::zip_longest(fused, unfused), [&](auto pair) {
    auto [own, apart] = pair;
    return own.value_or(0) <= ratio * apart.value_or(0);
  });
}

/// Erases the sweeps that nothing reads, and their views.
static void eraseUnread(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if ((isa<GenericOp>(op) || isView(op)) && op->use_empty())
      op->erase();
  });
}

/// Erases the checks, of a graph or of extents, that an earlier one has made.
static void eraseRepeatedChecks(func::FuncOp function) {
  DenseSet<std::pair<Value, Block *>> checked;
  function.walk([&](Operation *op) {
    if (isa<CheckOp, ewrt::AssertOp>(op) &&
        !checked.insert({op->getOperand(0), op->getBlock()}).second)
      op->erase();
  });
}

//===----------------------------------------------------------------------===//
// Finding a partner for a sweep
//===----------------------------------------------------------------------===//

/// Returns the inputs of `op` that come from sweeps, those of the latest sweep
/// first. By the time an earlier producer is inlined, all that read it are, so
/// it is copied once.
static SmallVector<unsigned> findProducedInputs(GenericOp op) {
  Fusion fusion(op);
  auto getProducer = [&](unsigned input) {
    return fusion.getProducedValue(input).getOwner();
  };
  auto inputs = llvm::filter_to_vector(
      llvm::seq<unsigned>(fusion.fused.inputs.size()), [&](unsigned input) {
        return fusion.getProducedValue(input) &&
               isFusable(cast<GenericOp>(getProducer(input)));
      });
  llvm::sort(inputs, [&](unsigned left, unsigned right) {
    Operation *other = getProducer(right)->getBlock()->findAncestorOpInBlock(
        *getProducer(left));
    return other && getProducer(right)->isBeforeInBlock(other);
  });
  return inputs;
}

/// Fuses `op` with the first of its producers that `Plan` accepts.
template <Refusal (*Plan)(Fusion &, unsigned), bool IsLatestFirst = false>
static GenericOp fuseWithProducer(GenericOp op) {
  SmallVector<unsigned> inputs = findProducedInputs(op);
  if (!IsLatestFirst)
    llvm::sort(inputs);
  for (unsigned input : inputs)
    if (Fusion fusion(op); Plan(fusion, input).empty())
      return fusion.commit();
  return nullptr;
}

static GenericOp fuseWithSibling(GenericOp op) {
  int numTried = 0;
  for (Operation *earlier = op->getPrevNode();
       earlier && numTried < kMaxSiblingsTried;
       earlier = earlier->getPrevNode()) {
    auto sibling = dyn_cast<GenericOp>(earlier);
    if (!sibling || !areSiblings(op, sibling))
      continue;
    ++numTried;
    if (Fusion fusion(op); planSiblingMerge(fusion, sibling).empty())
      return fusion.commit();
  }
  return nullptr;
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

namespace {
class FuseSweepsPass : public sweep::impl::FuseSweepsPassBase<FuseSweepsPass> {
public:
  using Base::Base;

private:
  using Rule = GenericOp (*)(GenericOp);

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    unifyLooseBounds(function);
    apply(reduceRowsAsEdges);
    Refusal commonReason = "fusion is turned off";
    if (!keepApart) {
      apply(multiplyByType);
      cacheRowsPerEdge(function);
      storeFactors(function);
      storeSharedValues(function);
      if (leastMemory)
        keepStoredValuesRecomputable(function);
      commonReason =
          succeeded(fuseWithinBudget())
              ? ""
              : "any fusion would more than quadruple the arithmetic";
    }
    apply(transposeStridedInput);

    if (explain || remarks)
      recordWhyNotFused(function, commonReason, remarks);
    eraseRepeatedChecks(function);
    forgetRowsPerEdge(function);
    function->removeAttr(kWorkGrowthAttrName);
    function.walk([](GenericOp op) { setReasonToStore(op, {}); });
    function.walk([](arith::MulFOp op) {
      op.setFastmath(op.getFastmath() & arith::FastMathFlags::contract);
    });
  }

  void fuse() {
    Rule rematerialize =
        fuseWithProducer<planRematerialization, /*IsLatestFirst=*/true>;
    apply(rematerialize, /*lastFirst=*/true);
    apply(fuseWithProducer<planContractionEpilogue>);
    apply(fuseWithProducer<planProducerMerge>);
    apply(fuseWithSibling);
    apply(factorOutScale);
    apply(storeInSweepOrder);
    // The copies that this has made can compute what they store.
    apply(rematerialize, /*lastFirst=*/true);
  }

  /// Only the fused sweeps show how often a value is computed, since merging
  /// shares work. So this fuses, counts, and if need be starts again with more
  /// values stored. If no attempt succeeds, the sweeps stay apart.
  LogicalResult fuseWithinBudget() {
    func::FuncOp function = getOperation();
    OwningOpRef<func::FuncOp> unfused = function.clone();
    // Large contractions would hide all else, so they are first left out. But
    // fusion can also make one of a small one, by repeating it.
    auto isWithinBudget = [&] {
      return isWithin(countEdgeWork(function), countEdgeWork(*unfused),
                      kMaxWorkRatio) &&
             isWithin(countEdgeWork(function, /*withContractions=*/true),
                      countEdgeWork(*unfused, /*withContractions=*/true),
                      std::max(kMaxWorkRatio / getWorkGrowth(function), 1.0));
    };

    for (double maxCost : kMaxCosts) {
      if (std::isfinite(maxCost))
        storeCostlyValues(function, maxCost);
      fuse();
      if (leastMemory || isWithinBudget())
        return success();
      OwningOpRef<func::FuncOp> copy = unfused->clone();
      function.getBody().takeBody(copy->getBody());
    }
    return failure();
  }

  /// Applies `rule` to each sweep for as long as it changes that sweep.
  void apply(Rule rule, bool lastFirst = false) {
    cacheRowsPerEdge(getOperation());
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
        Refusal reasonToStore = getReasonToStore(op);
        op = rule(op);
        if (!op)
          break;
        setReasonToStore(op, reasonToStore);
        hasChanged = true;
      }
    }
    if (!hasChanged)
      return;
    eraseUnread(getOperation());
    cacheRowsPerEdge(getOperation());
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance(getOperation());
    eliminateCommonSubExpressions(rewriter, dominance, getOperation());
  }
};
} // namespace
