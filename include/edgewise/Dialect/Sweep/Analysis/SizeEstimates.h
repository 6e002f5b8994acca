//===- SizeEstimates.h - How large tensors will be --------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_ANALYSIS_SIZEESTIMATES_H
#define EDGEWISE_DIALECT_SWEEP_ANALYSIS_SIZEESTIMATES_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::sweep {

/// The extents of a function of sweeps, worked out from its types and from the
/// examples that `--ew-specialize` has recorded. Any other is a guess.
class SizeEstimates {
public:
  explicit SizeEstimates(Operation *function);

  /// Returns the value of an integer, such as an extent.
  double get(Value integer) const;
  double getExtent(Value tensor, int64_t axis) const;
  double getBytes(Value tensor) const;
  /// Returns whether `getBytes` is more than a guess.
  bool isKnown(Value tensor) const;
  double getNumEdges(Value graph) const;
  /// Returns how often `block` runs in a call.
  double getFrequency(Block *block) const;

private:
  using Extent = std::optional<int64_t>;
  using Shape = SmallVector<Extent>;

  Extent find(OpFoldResult integer) const;
  Shape getShape(Value tensor) const;
  Shape inferShape(OpResult result) const;
  void addArgument(BlockArgument argument);
  void addTile(TiledOp op);
  void addInteger(OpResult result);

  DenseMap<Value, Attribute> integers;
  DenseMap<Value, Shape> shapes;
};

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_ANALYSIS_SIZEESTIMATES_H
