//===- FusionRules.h - The rules of fusion ----------------------*- C++ -*-===//
//
// Each rule is tried on `op`. If it applies, it erases `op` and
// returns what replaces it; otherwise it returns null.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONRULES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONRULES_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::ew {

/// Joins the elementwise `op` with a large contraction that only it reads.
sweep::GenericOp joinContraction(sweep::GenericOp op);
/// Recomputes one of the inputs of `op` inside it.
sweep::GenericOp inlineProducer(sweep::GenericOp op);

/// Joins `op` with a sweep whose rows it reads at their own destination.
sweep::GenericOp mergeProducer(sweep::GenericOp op);

/// Joins `op` with an earlier sweep over the same destinations.
sweep::GenericOp mergeSibling(sweep::GenericOp op);

/// Turns a dense reduction over rows into a sweep, which threads can share and
/// per-edge producers can join.
sweep::GenericOp reduceRowsAsEdges(sweep::GenericOp op);

/// Reads a narrow static input of `op` from a copy in the order of the sweep.
sweep::GenericOp storeInSweepOrder(sweep::GenericOp op);

/// Transposes an input that `op` would read again and again across its rows.
sweep::GenericOp transposeStridedInput(sweep::GenericOp op);

/// Takes a softmax's scale out of a sum, which saves a pass over the edges.
sweep::GenericOp factorOutScale(sweep::GenericOp op);

//===----------------------------------------------------------------------===//
// What the rules share
//===----------------------------------------------------------------------===//

/// Builds `draft` in place of `op`, and erases `op`. The sweeps that
/// this leaves unread stay until the rule has been tried everywhere.
sweep::GenericOp replaceWithDraft(sweep::GenericOp op, sweep::Draft &draft);

/// Builds the check of the indices that `op` made before it became part of
/// `host`.
void keepCheck(OpBuilder &builder, sweep::GenericOp op,
               const sweep::Draft &host);

/// Returns whether the rules may change `op`, or copy it.
bool isFusable(sweep::GenericOp op);
/// Returns whether `op` gives an argument another element type, cheaply.
bool isCastOfArgument(sweep::GenericOp op);
/// Returns whether the results of `op` reach anything but unread sweeps.
bool isLive(Operation *op);

/// Returns whether `view` has the rows of the tensor that it is a view of.
bool keepsRows(ImplicitLocOpBuilder &builder, Value view, Value source);

/// Returns the live ops that read `result`, looking through its views.
SetVector<Operation *> getReaders(Value result);

/// Returns whether the rows of `tensor` are edges, as far as its producers
/// show.
bool hasRowPerEdge(Value tensor);

/// Returns the bytes of a row of `tensor`, unless they are dynamic.
std::optional<int64_t> getRowBytes(Value tensor);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSIONRULES_H
