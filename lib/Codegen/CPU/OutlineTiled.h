//===- OutlineTiled.h - The function that runs on each tile -----*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_OUTLINETILED_H
#define EDGEWISE_LIB_CODEGEN_CPU_OUTLINETILED_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ew::cpu {

/// Returns the tile of `op` as the runtime's graph, for its stages' launches.
Value getRuntimeTile(sweep::TiledOp op);

/// Replaces each `sweep.tiled`, whose stages must have become launches, by an
/// `ewrt.sweep_tiles` of a new function.
LogicalResult outlineTiledOps(ModuleOp module, SymbolTable &symbols);

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_OUTLINETILED_H
