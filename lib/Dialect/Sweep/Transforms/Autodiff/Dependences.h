//===- Dependences.h - What a gradient flows through ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::sweep {

inline bool holdsFloats(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

/// Returns the operands of `op`, and what its regions use from outside.
SetVector<Value> getSources(Operation *op);

/// Returns whether a result of `function` is one that it saves for a gradient.
bool isSavedResult(func::FuncOp function, unsigned number);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H
