//===- FusionUtils.h - Putting two sweeps into one --------------*- C++ -*-===//
//
// The mechanics of fusion, with no opinion on when it pays. A function that
// fails leaves its sweeps unusable, and adds at most dead ops to the IR.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONUTILS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONUTILS_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::sweep {

/// Turns the dense `sweep` into a sweep over `edges`, in which `rowAxis` picks
/// the rows of `domain`.
LogicalResult convertToEdgeSweep(SweepBuilder &sweep, int rowAxis,
                                 Domain domain, const Edges &edges);

/// Undoes that for a sweep that reduces nothing, and has only a number of edges
/// or runs on a tile of one destination. The rows become the first axis.
LogicalResult convertToDenseSweep(SweepBuilder &sweep);

/// Makes `producer` a sweep over the edges of `consumer`, which adopts any end
/// that it lacks. If `mayReverse`, the producer's ends may change places.
LogicalResult unifyGraphs(SweepBuilder &consumer, SweepBuilder &producer,
                          bool mayReverse);

/// Returns whether the indices are in range for `producer` if they are for
/// `consumer`.
bool impliesBounds(const Edges &consumer, const Edges &producer);

/// Copies `producer` into `consumer`, with its output `output` in place of the
/// consumer's input `input` and of any other that reads it alike. Those of the
/// producer's outputs that replace one of `needed` become the consumer's too.
LogicalResult spliceProducer(ImplicitLocOpBuilder &builder,
                             SweepBuilder &consumer, unsigned input,
                             SweepBuilder &producer, unsigned output,
                             ValueRange needed = {});

/// Copies `producer` and its outputs into `consumer`, which does not read them.
LogicalResult spliceSibling(SweepBuilder &consumer, SweepBuilder &producer);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONUTILS_H
