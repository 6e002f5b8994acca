//===- EdgeRows.h - Which tensors have a row for each edge ------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_ANALYSIS_EDGEROWS_H
#define EDGEWISE_DIALECT_SWEEP_ANALYSIS_EDGEROWS_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"

namespace mlir::sweep {

/// A per-edge tensor with rows of more bytes than this is called wide. A narrow
/// one takes no more memory than the edges themselves.
constexpr int64_t kMaxNarrowRowBytes = 16;

inline bool isWide(Value tensor) {
  return getRowBytes(tensor).value_or(INT64_MAX) > kMaxNarrowRowBytes;
}

/// The tensors whose first axis counts the edges of some graph: those that a
/// sweep reads or writes at the edge, and those whose rows correspond to theirs
/// through dense sweeps, views, slices and concatenations.
class EdgeRows {
public:
  explicit EdgeRows(Operation *root);

  bool contains(Value tensor) const { return tensors.contains(tensor); }

  /// Tells of a tensor that a rewrite has added.
  void insert(Value tensor) { tensors.insert(tensor); }

private:
  void addNeighbours(Operation *op, Value tensor);

  SetVector<Value> tensors;
};

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_ANALYSIS_EDGEROWS_H
