//===- RankSignature.h - The arguments of one rank --------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_RANKSIGNATURE_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_RANKSIGNATURE_H

#include "ShardingAnalysis.h"

namespace mlir::sweep {

/// Gives a function the signature of one rank, and says how many rows that
/// rank has of each tensor.
///
/// Every extent that the function computes stays that of the whole tensor, so
/// its checks and its scalars mean what they meant.
class RankSignature {
public:
  RankSignature(func::FuncOp function, const ShardingAnalysis &analysis);

  Value getFirstNode() const { return firstNode; }
  Value getEndNode() const { return endNode; }

  /// Returns which edges of the whole set this rank has; null for nodes.
  Value getEdgeNumbers(int32_t split) const;

  /// Builds how many of `whole` rows this rank has.
  Value buildRows(ImplicitLocOpBuilder &b, int32_t split, Value whole) const;
  /// Builds which of the whole tensor's rows those `rows` are.
  Value buildNumbers(ImplicitLocOpBuilder &b, int32_t split, Value rows) const;

  /// Records each result's split, and scales the examples down to `numRanks`.
  void finish(int64_t numRanks);

private:
  Value addArgument(Type type, int32_t split, int32_t role);
  void splitArgument(BlockArgument argument);

  func::FuncOp function;
  const ShardingAnalysis &analysis;
  SmallVector<int32_t> resultSplits;
  FunctionType declared;
  Value firstNode, endNode;
  SmallVector<Value> edgeNumbers;
};

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_RANKSIGNATURE_H
