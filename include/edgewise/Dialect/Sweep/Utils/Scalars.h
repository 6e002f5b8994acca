//===- Scalars.h - Arithmetic on single elements ----------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_SCALARS_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_SCALARS_H

#include "mlir/IR/Builders.h"

namespace mlir::sweep {

/// Converts a scalar to `type`. Floats are rounded once, to nearest even. From
/// float to integer truncates and saturates, and NaN gives 0. Integers wrap.
Value convertElement(ImplicitLocOpBuilder &builder, Value value, Type type);

/// Narrows f64 to f32 by rounding to odd: toward zero, with the last bit set if
/// any was lost. Rounding that again to a narrower type is then correct.
Value roundToOddF32(ImplicitLocOpBuilder &b, Value value);

/// Returns the type in which arithmetic on `type` is done: f32 for f16 and
/// bf16, and otherwise `type` itself.
Type getArithmeticType(Type type);

/// Returns whether `op` is computed by a polynomial, on whole vectors. These
/// keep NaN and the infinities, and are good to a few units in the last place.
bool isApproximated(Operation *op);

/// Returns whether the scalar `op` is left to a library of mathematical
/// functions, whose last bits differ between a CPU and a GPU. Every other op
/// gives the same bits on both.
bool needsMathLibrary(Operation *op);

/// Returns `element`, or a vector of it if `value` is a vector.
Type withElementType(Value value, Type element);

/// Returns `value` as a constant integer or float, or as a vector of those.
Value createScalar(ImplicitLocOpBuilder &builder, Type type, int64_t value);

/// Returns `value` as a constant float, or as a vector of those.
Value createFloat(ImplicitLocOpBuilder &builder, Type type, double value);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_SCALARS_H
