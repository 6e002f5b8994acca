//===- SweepRules.h - Gradients of the primitive sweeps ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_TRANSFORMS_GRADIENTS_SWEEPRULES_H
#define EDGEWISE_LIB_TRANSFORMS_GRADIENTS_SWEEPRULES_H

#include "edgewise/Dialect/Sweep/Sweep.h"

namespace mlir::ew {

/// Given the cotangent of the result of `op`, builds that of `source`: a value
/// of its body for an input, or a scalar from outside. The latter gets a tensor
/// of rank 0. Returns null if the result does not depend on it differentiably.
FailureOr<Value> buildSourceCotangent(ImplicitLocOpBuilder &builder,
                                      sweep::GenericOp op, Value source,
                                      Value cotangent);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_TRANSFORMS_GRADIENTS_SWEEPRULES_H
