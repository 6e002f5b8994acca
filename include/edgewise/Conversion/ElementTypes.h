//===- ElementTypes.h - Converting between element types --------*- C++ -*-===//

#ifndef EDGEWISE_CONVERSION_ELEMENTTYPES_H
#define EDGEWISE_CONVERSION_ELEMENTTYPES_H

#include "mlir/IR/Builders.h"

namespace mlir::ew {

/// Converts a scalar to `type`. Floats are rounded once, to nearest even. From
/// float to integer truncates and saturates, and NaN gives 0. Integers wrap.
Value convertElement(ImplicitLocOpBuilder &builder, Value value, Type type);

/// Returns the type in which arithmetic on `type` is done: f32 for f16 and
/// bf16, and otherwise `type` itself.
Type getArithmeticType(Type type);

/// Returns `value` as a scalar constant of an integer or float type.
Value createScalar(ImplicitLocOpBuilder &builder, Type type, int64_t value);

} // namespace mlir::ew

#endif // EDGEWISE_CONVERSION_ELEMENTTYPES_H
