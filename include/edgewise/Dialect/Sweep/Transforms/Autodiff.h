//===- Autodiff.h - Facts about derived functions ---------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_H
#define EDGEWISE_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_H

#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::sweep {

/// Returns the type that `--sweep-differentiate` gives `function`, or reports
/// why it has no such gradient.
FailureOr<FunctionType>
getGradientType(func::FuncOp function,
                const DifferentiateSweepsPassOptions &options);

/// Returns the type that `--sweep-batch` gives `function`, or reports why it
/// cannot have one.
FailureOr<FunctionType> getBatchedType(func::FuncOp function,
                                       const BatchSweepsPassOptions &options);

/// Returns the arguments of `function` that a gradient can reach from its
/// result number `result`. The function may be in public IR. If
/// `followsIntegers`, an argument that only decides a comparison counts too.
BitVector findReachedArguments(func::FuncOp function, unsigned result,
                               bool followsIntegers = false);

/// Returns whether a function without dead code reads more of `argument` than
/// its shape. A scalar counts as read.
bool areElementsRead(BlockArgument argument);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_H
