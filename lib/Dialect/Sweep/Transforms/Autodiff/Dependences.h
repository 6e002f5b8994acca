//===- Dependences.h - What a gradient flows through ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::sweep {

inline bool holdsFloats(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

/// Returns the operands of `op`, and what its regions use from outside.
SetVector<Value> getSources(Operation *op);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H
