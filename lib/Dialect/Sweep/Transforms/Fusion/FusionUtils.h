//===- FusionUtils.h - Putting two sweeps into one --------------*- C++ -*-===//
//
// The mechanics of fusion, with no opinion on when it pays. A function that
// fails leaves its drafts unusable, and adds at most dead ops to the IR.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONUTILS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONUTILS_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::ew {

/// Returns the result of a `sweep.generic` that `tensor` is a view of, or null.
OpResult findProducer(Value tensor);

/// Turns the dense `draft` into a sweep over `edges`, in which `rowAxis` picks
/// the rows of `domain`.
LogicalResult promote(sweep::Draft &draft, int rowAxis, sweep::Domain domain,
                      const sweep::Edges &edges);

/// Undoes that for a sweep that has only a number of edges and reduces nothing.
/// The rows become the first axis.
LogicalResult demote(sweep::Draft &draft);

/// Makes `guest` a sweep over the edges of `host`, which adopts any end that it
/// lacks. If `mayReverse`, the guest's ends may change places.
LogicalResult shareEdges(sweep::Draft &host, sweep::Draft &guest,
                         bool mayReverse);

/// Returns whether the indices are in range for `guest` if they are for `host`.
bool impliesBounds(const sweep::Edges &host, const sweep::Edges &guest);

/// Copies `guest` into `host`, with its output `output` in place of the host's
/// input `input` and of any other that reads it alike. Those of the guest's
/// outputs that replace one of `needed` become the host's too.
LogicalResult spliceProducer(ImplicitLocOpBuilder &builder, sweep::Draft &host,
                             unsigned input, sweep::Draft &guest,
                             unsigned output, ValueRange needed = {});

/// Copies `guest` and its outputs into `host`, which does not read them.
LogicalResult spliceSibling(sweep::Draft &host, sweep::Draft &guest);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONUTILS_H
