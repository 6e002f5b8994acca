//===- SweepDerivatives.h - Gradients of the primitive sweeps ---*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_SWEEPDERIVATIVES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_SWEEPDERIVATIVES_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"

namespace mlir::sweep {

/// Given the cotangent of the result of `op`, builds that of `source`: a value
/// of its body for an input, or a scalar from outside. The latter gets a tensor
/// of rank 0. Returns null if the result does not depend on it differentiably.
FailureOr<Value> buildSourceCotangent(ImplicitLocOpBuilder &builder,
                                      GenericOp op, Value source,
                                      Value cotangent);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_SWEEPDERIVATIVES_H
