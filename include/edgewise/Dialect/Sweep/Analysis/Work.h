//===- Work.h - How much arithmetic a sweep does ----------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_ANALYSIS_WORK_H
#define EDGEWISE_DIALECT_SWEEP_ANALYSIS_WORK_H

#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"

namespace mlir::sweep {

/// A count of scalar operations. Every op of a body counts as one, except
/// constants and conversions, which count as none.
struct Work {
  /// For each edge.
  double perEdge = 0;
  /// For each destination that has edges.
  double perReachedRow = 0;
  /// For each destination. A sweep that has none does this once.
  double perRow = 0;
};

/// Counts what the kernels of `op` compute if its axes have these `extents`.
///
/// A kernel keeps values in registers alone, so it computes an op again in each
/// pass over the edges that needs it, in each fold that needs it, and for each
/// tile of the features that it does not vary along. All of that is counted.
/// The folds and reductions in `leftOut` count as nothing, with their terms.
Work countWork(GenericOp op, ArrayRef<double> extents,
               ArrayRef<Operation *> leftOut = {});

/// Returns how many times, by the same count, `op` needs each element of its
/// input `number`. Dynamic extents are guessed.
double countReadsPerElement(GenericOp op, unsigned number);

/// Returns about how many instructions a sweep's `body` is for each vector.
int64_t estimateCodeSize(Block &body);

/// A sum of products in which each factor has an axis that the other lacks, as
/// in a matmul. The edge counts as an axis. Each element of a factor is used
/// many times, so such a sum is fast only if its factors are in memory, and too
/// costly to be computed twice.
struct Contraction {
  /// A `sweep.fold`, or a `sweep.reduce` over all edges.
  Operation *sum;
  /// The multiplications for each row, unless that number is dynamic.
  std::optional<int64_t> size;
};

/// A contraction with up to this many multiplications for each row, such as
/// that of a few edge attributes, costs about as much as loading its result.
constexpr int64_t kMaxSmallContraction = 256;

SmallVector<Contraction> findContractions(GenericOp op);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_ANALYSIS_WORK_H
