//===- StaticValues.h - Work on static arguments alone ----------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_ANALYSIS_STATICVALUES_H
#define EDGEWISE_DIALECT_SWEEP_ANALYSIS_STATICVALUES_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::sweep {

/// What a static value is computed from.
struct StaticSlice {
  /// The ops that compute its tensors, each after those that it uses.
  SetVector<Operation *> ops;
  /// The extents that it depends on, which may change from call to call.
  SetVector<Value> key;
};

/// Returns the slice of `value` if it depends on a static argument, and on
/// nothing else but constants and extents.
std::optional<StaticSlice> findStaticSlice(Value value);

inline bool isStatic(Value value) { return findStaticSlice(value).has_value(); }

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_ANALYSIS_STATICVALUES_H
