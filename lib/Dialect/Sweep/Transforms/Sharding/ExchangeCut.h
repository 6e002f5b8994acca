//===- ExchangeCut.h - The cheapest values to exchange ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_EXCHANGECUT_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_EXCHANGECUT_H

#include "ShardingAnalysis.h"

namespace mlir::sweep {

/// Rows that a rank needs of `values` can also be computed from the same rows
/// of their operands. Returns the results to compute that way, so that the
/// values that are left to exchange have the fewest bytes.
DenseSet<Value> findRecomputedValues(ArrayRef<Value> values,
                                     const ShardingAnalysis &analysis);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_EXCHANGECUT_H
