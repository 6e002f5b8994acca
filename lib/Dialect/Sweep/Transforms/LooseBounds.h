//===- LooseBounds.h - Giving sweeps the same rows --------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_LOOSEBOUNDS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_LOOSEBOUNDS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

/// Gives each loose bound the value that another graph has for the same
/// indices, so that the sweeps of both have the same rows.
void unifyLooseBounds(func::FuncOp function);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_LOOSEBOUNDS_H
