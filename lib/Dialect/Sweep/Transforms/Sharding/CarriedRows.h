//===- CarriedRows.h - Numbers of rows across control flow ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_CARRIEDROWS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_CARRIEDROWS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

/// Returns whether `tensor` is passed on by control flow, with rows that only
/// the run decides. A loop's tensor that keeps its initial shape is not.
bool hasCarriedRows(Value tensor);

/// Makes control flow pass on the number of rows with each such tensor, whose
/// only user is then a view with that many.
void exposeCarriedRows(func::FuncOp function);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SHARDING_CARRIEDROWS_H
