//===- ShardingAnalysis.h - Which tensors are split -------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_SHARDINGANALYSIS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_SHARDINGANALYSIS_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/IntEqClasses.h"

namespace mlir::sweep {

InFlightDiagnostic emitNotShardable(Operation *op);

/// Finds the axes that must be split alike: those that a sweep, a view or a
/// loop ties together. An axis that a graph indexes counts nodes, and all such
/// are cut at the same numbers. One that runs along a graph's edges counts a
/// set of edges.
///
/// A split is `EW_WHOLE`, `EW_BY_NODE`, or `EW_BY_EDGE` plus the number of a
/// set.
class ShardingAnalysis {
public:
  /// Reports what keeps `function`, of unfused sweeps, from being sharded.
  static FailureOr<ShardingAnalysis> analyze(func::FuncOp function);

  /// Returns how the rows of `value` are split. No other axis is.
  int32_t get(Value value) const { return get(value, 0); }

  /// Returns the split of one of a sweep's own axes.
  int32_t get(GenericOp op, int axis) const {
    return get(Key(op.getOperation()), axis);
  }

  /// Gives a new tensor the split of an old one.
  void copy(Value old, Value replacement);

  int32_t getNumEdgeSets() const { return static_cast<int32_t>(owners.size()); }

  /// Returns the argument that holds the destinations by which edges go to
  /// their ranks, or null if each rank has a consecutive range of them.
  Value getOwner(int32_t split) const;

private:
  using Key = llvm::PointerUnion<Value, Operation *>;

  int32_t get(Key key, int64_t axis) const;
  unsigned getNode(Key key, int64_t axis = 0);
  void tie(Value one, Value other);
  void tieSweep(GenericOp op);
  void tieOperands(Operation *op);
  void classify(func::FuncOp function);
  LogicalResult verify(Operation *op) const;

  DenseMap<std::pair<Key, int64_t>, unsigned> nodes;
  llvm::IntEqClasses classes;
  SmallVector<unsigned> nodeAxes;
  DenseMap<unsigned, int32_t> splitOfClass;
  SmallVector<Value> owners;
};

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_SHARDINGANALYSIS_H
