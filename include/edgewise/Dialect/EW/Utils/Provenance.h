//===- Provenance.h - What `--explain` needs to know ------------*- C++ -*-===//
//
// Provenance is kept in locations, which follow an op through gradients and
// fusion and make no two ops differ.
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
/// encoding.
Location getOriginLocation(Operation *op);

/// Returns the location for work that the compiler adds at `loc`.
Location getOriginLocation(Location loc, StringRef name);

SmallVector<Origin> getOrigins(Location loc);

/// What fusion has left undone at one sweep.
struct FusionRecord {
  /// Tells the sweep from the others of its function.
  int64_t number = 0;
  /// For each result, why it is stored for its readers. Empty if it has none.
  SmallVector<std::string> whyStored = {};
  /// An earlier sweep over the same edges, and why the two are two.
  std::optional<int64_t> sibling = {};
  std::string whyApart = {};
};

Location withFusionRecord(Location loc, const FusionRecord &record);
std::optional<FusionRecord> getFusionRecord(Location loc);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_UTILS_PROVENANCE_H
