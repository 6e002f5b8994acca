//===- EdgeStates.h - Per-edge values that pass between layers --*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_EDGESTATES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_EDGESTATES_H

#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

/// Returns the per-edge tensors of unfused sweeps that come from a matmul on
/// the edges of one layer, and that a later layer reads.
DenseSet<Value> findEdgeStates(func::FuncOp function, const EdgeRows &edgeRows);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_EDGESTATES_H
