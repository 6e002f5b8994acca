//===- SourceOpInfo.h - What lowering strips from types ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CONVERSION_EWTOSWEEP_SOURCEOPINFO_H
#define EDGEWISE_LIB_CONVERSION_EWTOSWEEP_SOURCEOPINFO_H

#include "edgewise/Dialect/EW/IR/Encoding.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ew {

/// What an op's types said while they had encodings.
struct SourceOpInfo {
  /// Names the op for `--explain`.
  Location origin;
  std::optional<Place> pin;
  /// For a transform; the first also for a collective.
  Type from = {};
  Type to = {};
};

/// Makes all types plain and signless, and `!ew.places` an `index`: a sweep
/// addresses storage, and gets its place later. A function keeps its type as
/// `ew.declared`. The IR is invalid until the `ew` ops are lowered.
DenseMap<Operation *, SourceOpInfo> stripEncodings(Operation *root);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWTOSWEEP_SOURCEOPINFO_H
