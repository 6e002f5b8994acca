//===- TransformChains.h - Chains of transforms -----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_TRANSFORMCHAINS_H
#define EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_TRANSFORMCHAINS_H

#include "edgewise/Dialect/EW/IR/EW.h"

namespace mlir::ew {

/// Returns `value` as `type`, through the cheapest chain of single-duty
/// transforms.
Value buildConversion(ImplicitLocOpBuilder &builder, Value value, Type type);

/// Gives a result other encodings, or its axes another order.
void retype(Value value, Type type);

/// Implements `--ew-simplify-transforms`.
void simplifyTransforms(Operation *root);

/// Puts elementwise ops in the layouts that leave the least to convert, between
/// plain relayouts. Returns whether it has changed any.
bool carryLayouts(Operation *root);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_TRANSFORMCHAINS_H
