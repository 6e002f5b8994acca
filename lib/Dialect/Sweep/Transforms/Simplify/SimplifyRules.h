//===- SimplifyRules.h - The rules of --sweep-simplify ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SIMPLIFY_SIMPLIFYRULES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SIMPLIFY_SIMPLIFYRULES_H

#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

// Each has a file of its own name, which explains it. Those that return a flag
// say whether they have changed the function.

void unifyRows(func::FuncOp function);
void recognizeSoftmaxes(func::FuncOp function);
bool pushSlices(func::FuncOp function);
bool splitConcats(func::FuncOp function);

/// Returns the ops of `function` that give tensors, in their order.
SmallVector<Operation *> getTensorOps(func::FuncOp function);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_SIMPLIFY_SIMPLIFYRULES_H
