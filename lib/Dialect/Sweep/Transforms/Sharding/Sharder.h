//===- Sharder.h - Giving each op its rank's rows ---------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_SHARDER_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_SHARDER_H

#include "RankSignature.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::sweep {

/// Rewrites the ops of one function, in their order. `ShardGraphOps.cpp` has
/// the part for graphs and sweeps over edges, and `ShardDenseOps.cpp` the rest.
class Sharder {
public:
  Sharder(func::FuncOp function, ShardingAnalysis &analysis);

  LogicalResult rewrite(Operation *op);
  void finish(int64_t numRanks) { signature.finish(numRanks); }

private:
  /// An end of a graph, as this rank has it.
  struct End {
    Edges::End whole;
    /// Null if the end is owned.
    Value halo;
    Edges::End own;
  };

  End localize(ImplicitLocOpBuilder &b, Edges::End end, StringRef name);
  Value buildVisible(Value rows, const End &end);
  Value buildReturn(ImplicitLocOpBuilder &b, Value partial, const End &end,
                    arith::AtomicRMWKind kind);
  Value buildMove(ImplicitLocOpBuilder &b, Value rows, const End &end,
                  bool isShared);
  static Value buildAllReduce(ImplicitLocOpBuilder &b, Value partial,
                              arith::AtomicRMWKind kind);
  void renumberIota(ImplicitLocOpBuilder &b, SweepBuilder &sweep,
                    unsigned input, int32_t split);
  void replace(ImplicitLocOpBuilder &b, Value old, Value replacement);

  LogicalResult rewriteDense(GenericOp op);
  LogicalResult rewriteOverEdges(GenericOp op);
  LogicalResult rewriteRows(Operation *op, int32_t split);
  LogicalResult rewriteSlice(OffsetSizeAndStrideOpInterface op, int32_t split);

  ShardingAnalysis &analysis;
  /// The rows that each view's operand has in all, from before any is split.
  DenseMap<Operation *, Value> wholeRows;
  /// For each array of indices.
  DenseMap<Value, DenseSet<Value>> recomputed;
  DenseMap<Value, std::array<End, 2>> graphs;
  DenseMap<Value, StringRef> names;
  /// What each rewritten tensor has replaced.
  DenseMap<Value, Value> originals;
  DenseMap<std::pair<Value, Value>, Value> visibleRows;
  RankSignature signature;

  func::FuncOp survey(func::FuncOp function);
};

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_SHARDER_H
