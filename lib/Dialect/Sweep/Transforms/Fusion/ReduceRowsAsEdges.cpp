//===- ReduceRowsAsEdges.cpp - A sum over all rows, as a sweep ------------===//
//
// A dense sweep that folds along its rows, such as a weight's gradient, would
// run on one thread. So its rows become the edges of a graph without indices:
//
//   sweep.generic extents(%k, %n, %rows) ins(%x, %g) { mulf, fold over 2 }
//
// becomes
//
//   %all = sweep.graph edges %rows
//   sweep.generic %all extents(%k, %n) ins(%x at edge, %g at edge) {
//     mulf, reduce
//   }
//
// Threads share such a sweep, and a per-edge producer can be recomputed in it.
//
//===----------------------------------------------------------------------===//

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "FusionUtils.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Fewer rows than this are not worth sharing between threads.
constexpr int64_t kMinParallelRows = 256;

static bool isWorthSweeping(GenericOp op, FoldOp fold) {
  Value rows = op.getExtents()[fold.getAxis()];
  return fold.getType().getIntOrFloatBitWidth() >= 32 &&
         (getConstantIntValue(rows).value_or(INT64_MAX) >= kMinParallelRows ||
          llvm::any_of(op.getInputs(), hasRowPerEdge));
}

GenericOp sweep::reduceRowsAsEdges(GenericOp op) {
  if (op.getGraph() || op.getNumResults() != 1)
    return nullptr;
  SweepBuilder sweep(op);
  auto fold = sweep.outputs[0].value.getDefiningOp<FoldOp>();
  if (!fold || !isWorthSweeping(op, fold))
    return nullptr;

  int rowAxis = static_cast<int>(fold.getAxis());
  sweep.outputs[0].value =
      ReduceOp::create(sweep.bodyBuilder, fold.getKind(), fold.getValue());
  if (!fold->use_empty())
    return nullptr;
  fold.erase();
  if (failed(convertToEdgeSweep(sweep, rowAxis, Domain::Edge,
                                {.count = sweep.extents[rowAxis]})))
    return nullptr;
  return replaceWithSweep(op, sweep);
}
