//===- Dependences.h - What a gradient flows through ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::sweep {

inline bool holdsFloats(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

inline SmallVector<Value> getArguments(func::FuncOp function,
                                       ArrayRef<unsigned> numbers) {
  return llvm::map_to_vector(numbers, [&](unsigned number) -> Value {
    return function.getArgument(number);
  });
}

/// Returns the operands of `op`, and what its regions use from outside.
SetVector<Value> getSources(Operation *op);

/// Returns whether `value` is the result of an `ew.stop_gradient`.
bool stopsGradient(Value value);

/// Returns the floats that a gradient can reach from `value`, among the
/// arguments of `scope` and the values from outside it. If `followsIntegers`,
/// it is taken to pass through those and through comparisons too.
SetVector<Value> findReachedInputs(Value value, Region &scope,
                                   bool followsIntegers = false);

/// Gives the uses of `op` to its operand.
void eraseVariable(VariableOp op);

void eraseDeadOps(Block &block);

/// Gives `function` the types of its body, and records that it is `declared`
/// otherwise, with places and layouts.
void setSignature(func::FuncOp function, FunctionType declared);

/// Returns whether a result of `function` is one that it saves for a gradient.
bool isSavedResult(func::FuncOp function, unsigned number);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_DEPENDENCES_H
