//===- FusionRules.h - The rules of fusion ----------------------*- C++ -*-===//
//
// Each rule has a file of its own name, which explains it. `Fuse.cpp` has the
// order in which they apply.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONRULES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONRULES_H

#include "Fusion.h"

namespace mlir::sweep {

//===----------------------------------------------------------------------===//
// Rules that join two sweeps
//===----------------------------------------------------------------------===//

// Each plans to join `fusion.consumer` with another sweep, or says why not.

/// Recomputes, inside the consumer, the value that it reads as `input`.
Refusal planRematerialization(Fusion &fusion, unsigned input);
/// Joins an elementwise consumer with the matmul that it reads as `input`.
Refusal planContractionEpilogue(Fusion &fusion, unsigned input);
/// Joins the consumer with the reduction by destination that it reads as
/// `input`.
Refusal planProducerMerge(Fusion &fusion, unsigned input);
/// Joins the consumer with an `earlier` sweep over the same destinations.
Refusal planSiblingMerge(Fusion &fusion, GenericOp earlier);

/// The mechanics of the first two, with no opinion on when they pay.
Refusal planInlining(Fusion &fusion, unsigned input);

/// Returns whether `op` and `earlier` walk the same edges, and one of them by
/// destination.
bool areSiblings(GenericOp op, GenericOp earlier);

//===----------------------------------------------------------------------===//
// Rules that rewrite one sweep
//===----------------------------------------------------------------------===//

// If it applies, each erases `op` and returns what replaces it. Otherwise it
// returns null.

GenericOp reduceRowsAsEdges(GenericOp op);
GenericOp multiplyByType(GenericOp op);
GenericOp factorOutScale(GenericOp op);
GenericOp storeInSweepOrder(GenericOp op);
GenericOp transposeStridedInput(GenericOp op);

/// What `--explain` calls a sweep that transposes a factor.
constexpr StringLiteral kTranspositionName = "transpose a factor";

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONRULES_H
