//===- ControlFlow.h - What loops and branches pass on ----------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_UTILS_CONTROLFLOW_H
#define EDGEWISE_DIALECT_EW_UTILS_CONTROLFLOW_H

#include "mlir/IR/Operation.h"

namespace mlir::ew {

/// Returns whether `op` is an `scf.for`, `scf.if` or `scf.while`.
bool isControlFlow(Operation *op);

/// Values that control flow passes on as one, and that must therefore agree in
/// their type, place and sharding.
struct CarriedValue {
  /// A result of the op, an argument of one of its regions, or both.
  SmallVector<Value, 2> receivers;
  /// Operands of the op, and of its regions' terminators.
  SmallVector<OpOperand *, 2> senders;
};

/// Returns those of `op`, starting with one for each result.
SmallVector<CarriedValue> getCarriedValues(Operation *op);

/// Returns the initial value whose shape `value` keeps, if that is a result or
/// an argument of a loop. Otherwise, returns null.
Value findLoopInit(Value value);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_UTILS_CONTROLFLOW_H
