//===- ScalarDerivatives.h - Derivatives of scalar ops ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_SCALARDERIVATIVES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_SCALARDERIVATIVES_H

#include "mlir/IR/Builders.h"

namespace mlir::sweep {

/// Given the cotangent of the result of the scalar `op`, builds that of its
/// float `operand`. Both have their value's arithmetic type. Reports an error
/// if the op's derivative is not known.
FailureOr<Value> buildOperandCotangent(ImplicitLocOpBuilder &builder,
                                       OpOperand &operand, Value cotangent);

/// Reports that `op` cannot be differentiated.
InFlightDiagnostic emitNotDifferentiable(Operation *op);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_SCALARDERIVATIVES_H
