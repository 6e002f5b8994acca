//===- Fusion.h - Two sweeps that are about to become one -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSION_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSION_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::sweep {

/// Why two sweeps stay apart, in words for the user of `--explain`. It is empty
/// if they can be fused.
using Refusal = StringRef;

/// A plan to fuse another sweep into `consumer`. Planning adds at most dead ops
/// to the IR, so a plan may be dropped at any point.
struct Fusion {
  explicit Fusion(GenericOp consumer) : consumer(consumer), fused(consumer) {}

  /// Returns the result of the sweep that `input` is a view of, or null.
  OpResult getProducedValue(unsigned input) const;

  /// Replaces `consumer` by the fused sweep, and returns that.
  GenericOp commit();

  GenericOp consumer;
  /// Starts as a copy of `consumer`.
  SweepBuilder fused;
  /// The indices that `fused` does not check, since it has other bounds or only
  /// looks rows up by them, and where they are used.
  SmallVector<std::pair<Edges, Location>, 2> unchecked;
  /// The ops before `consumer` that must follow the fused sweep, in order.
  SetVector<Operation *> dependents;
};

/// Builds `sweep` in place of `op`, and erases `op`. The sweeps that this
/// leaves unread stay until the rule has been tried everywhere.
GenericOp replaceWithSweep(GenericOp op, SweepBuilder &sweep);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_FUSION_H
