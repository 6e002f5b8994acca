//===- Narrowest.h - The cheapest values to exchange ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_TRANSFORMS_SHARDING_NARROWEST_H
#define EDGEWISE_LIB_TRANSFORMS_SHARDING_NARROWEST_H

#include "Splits.h"

namespace mlir::ew {

/// Rows that a rank needs of `values` can also be computed from the same rows
/// of their operands. Returns the results to compute that way, so that the
/// values that are left to exchange have the fewest bytes.
DenseSet<Value> findRecomputedValues(ArrayRef<Value> values,
                                     const Splits &splits);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_TRANSFORMS_SHARDING_NARROWEST_H
