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

/// Returns whether the op of this name is computed by a polynomial in f32.
/// These keep NaN and the infinities, and are good to a few units in the last
/// place.
bool isApproximated(StringRef opName);

/// Returns whether the scalar `op` is left to a library of mathematical
/// functions, whose last bits differ between a CPU and a GPU. Every other op
/// gives the same bits on both.
bool needsMathLibrary(Operation *op);

/// Returns `value` as a scalar constant of an integer or float type.
Value createScalar(ImplicitLocOpBuilder &builder, Type type, int64_t value);

/// Returns `value` as a scalar constant of a float type.
Value createFloat(ImplicitLocOpBuilder &builder, Type type, double value);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_SCALARS_H
