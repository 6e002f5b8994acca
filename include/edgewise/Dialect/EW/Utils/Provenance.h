//===- Provenance.h - What `--explain` needs to know ------------*- C++ -*-===//
//
// Notes are kept in locations, which follow an op through gradients and fusion
// and make no two ops differ.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_DIALECT_EW_UTILS_PROVENANCE_H
#define EDGEWISE_DIALECT_EW_UTILS_PROVENANCE_H

#include "edgewise/Dialect/EW/IR/Encoding.h"

namespace mlir::ew {

/// Returns `loc` with the reason for the op that gets it.
Location withReason(Location loc, const Twine &reason);

/// Returns the reason that `loc` was given last, if any.
StringRef getReason(Location loc);

/// One of the public ops that a kernel computes.
struct Origin {
  /// Tells it from the others.
  Location loc;
  StringRef opName;
  std::optional<Layout> layout;
  /// For a cast or a relayout, what it changes and why.
  StringRef change;
  StringRef reason;
};

/// Returns the location for all that is lowered from `op`, which has its
/// labels.
Location getOriginLocation(Operation *op);

/// Returns the location for work that the compiler adds at `loc`.
Location getOriginLocation(Location loc, StringRef name);

SmallVector<Origin> getOrigins(Location loc);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_UTILS_PROVENANCE_H
