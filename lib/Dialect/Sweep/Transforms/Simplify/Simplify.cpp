//===- Simplify.cpp - One spelling for each computation on edges ----------===//
//
// Fusion joins sweeps, and a slice or a concatenation is none. This pass
// rewrites unfused sweeps so that none stands between them on the edges:
//
// 1. Numbers of rows that have been checked to be equal become one value.
// 2. A softmax that is written out becomes the one of `ew.edge_softmax`.
// 3. Each slice moves up to what its tensor is made of: nodes, weights and
//    arguments, of which a sweep can read a window.
// 4. Each concatenation moves down, and its readers take one part at a time,
//    until it joins rows of nodes or a result.
//
//   %z = concat(gather(%x), %e)
//   %y = slice(tanh(%z))[:, 2:6]
//
// becomes, if `%x` has 4 features,
//
//   %y = concat(tanh(gather(slice(%x)[:, 2:4])), tanh(slice(%e)[:, 0:2]))
//
// Steps 3 and 4 each visit the ops once, in the direction in which they move. A
// greedy driver would go depth first, and copy a shared producer for each path.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "SimplifyRules.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_SIMPLIFYSWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// A round takes each slice or concatenation all the way. Another is needed for
/// those that this uncovers, such as one along a second axis.
constexpr int kMaxRounds = 8;

SmallVector<Operation *> sweep::getTensorOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      ops.push_back(op);
  });
  return ops;
}

/// The rules count a tensor's readers, so none may be dead or come twice.
static void cleanUp(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  IRRewriter rewriter(function);
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
}

namespace {
struct SimplifySweepsPass
    : sweep::impl::SimplifySweepsPassBase<SimplifySweepsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    unifyRows(function);
    recognizeSoftmaxes(function);
    cleanUp(function);
    if (llvm::none_of(
            getTensorOps(function),
            llvm::IsaPred<tensor::ExtractSliceOp, tensor::InsertSliceOp>))
      return;

    // A slice of a value that is also read whole is computed a second time.
    auto countWork = [&] {
      return llvm::sum_of(countEdgeWork(function, /*withContractions=*/true));
    };
    double before = countWork();
    moveSlicesAndConcats(function);
    if (double after = countWork(); before > 0 && after > before)
      function->setAttr(kWorkGrowthAttrName,
                        Builder(function).getF64FloatAttr(
                            getWorkGrowth(function) * after / before));
  }

  static void moveSlicesAndConcats(func::FuncOp function) {
    for (int round = 0; round < kMaxRounds; ++round) {
      bool hasChanged = false;
      for (auto rule : {pushSlices, splitConcats}) {
        if (rule(function)) {
          cleanUp(function);
          hasChanged = true;
        }
      }
      if (!hasChanged)
        break;
    }
  }
};
} // namespace
