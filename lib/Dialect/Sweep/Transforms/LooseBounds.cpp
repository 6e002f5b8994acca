//===- LooseBounds.cpp - Giving sweeps the same rows ----------------------===//

#include "LooseBounds.h"

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::sweep;

/// Such a value must stay behind the checks of what it reads.
static bool readsElements(Value value) {
  if (!value.getDefiningOp())
    return false;
  SetVector<Operation *> slice;
  BackwardSliceOptions options;
  options.inclusive = true;
  options.omitBlockArguments = true;
  options.omitUsesFromAbove = false;
  return failed(getBackwardSlice(value, &slice, options)) ||
         llvm::any_of(slice, llvm::IsaPred<GenericOp, tensor::ExtractOp,
                                           tensor::ExtractSliceOp>);
}

void sweep::unifyLooseBounds(func::FuncOp function) {
  IRRewriter rewriter(function);
  function.walk([&](IndexBoundOp op) {
    if (!op.getLoose())
      return;
    for (Operation *user : op.getIndices().getUsers()) {
      auto graph = dyn_cast<GraphOp>(user);
      if (!graph || graph->getBlock() != op->getBlock() ||
          graph.getDst() != op.getIndices())
        continue;
      Value bound = graph.getNumDestinations();
      auto other = bound.getDefiningOp<IndexBoundOp>();
      if ((other && other.getLoose()) || readsElements(bound) ||
          failed(moveValueDefinitions(rewriter, bound, op)))
        continue;
      return rewriter.replaceOp(op, bound);
    }
  });
}
