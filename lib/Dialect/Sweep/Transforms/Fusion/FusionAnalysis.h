//===- FusionAnalysis.h - What the rules of fusion ask ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONANALYSIS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONANALYSIS_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"

namespace mlir::sweep {

/// Returns whether the rules may change `op`, or copy it.
bool isFusable(GenericOp op);
/// Returns whether the results of `op` reach anything but unread sweeps.
bool isLive(Operation *op);
/// Returns whether `op` goes over its edges destination by destination.
bool isGrouped(GenericOp op);
bool hasFolds(GenericOp op);
/// Returns whether `op` only copies, widens or makes constants.
bool isTrivial(GenericOp op);
/// Returns whether `op` gives an argument another element type, cheaply.
bool isCastOfArgument(GenericOp op);

/// Returns the live ops that read `result`, looking through its views.
SetVector<Operation *> getReaders(Value result);

/// Returns whether the rows of `tensor` are edges, as far as its producers and
/// the last call of `cacheRowsPerEdge` show.
bool hasRowPerEdge(Value tensor);
/// Notes on each dense sweep what `EdgeRows` says of it, so that no question
/// goes back through the whole program. The notes must be removed again.
void cacheRowsPerEdge(Operation *root);
void forgetRowsPerEdge(Operation *root);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONANALYSIS_H
