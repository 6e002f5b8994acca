//===- Reducers.h - The arithmetic of reductions ----------------*- C++ -*-===//
//
// Every kernel reduces through these functions, so all round alike.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_REDUCERS_H
#define EDGEWISE_LIB_CODEGEN_CPU_REDUCERS_H

#include "Evaluator.h"

namespace mlir::ew::cpu {

/// Returns the accumulators of `reduction` before any edge.
TileValue buildIdentity(Kernel &kernel, const Tile &tile, OpResult reduction);

/// Reduces `addition`, a message or another accumulator, into `total`.
void combine(LoopBuilder &b, OpResult reduction, TileValue &total,
             const TileValue &addition);

/// Reduces the message of the edge that `edge` is at into `total`.
void accumulate(Evaluator &edge, OpResult reduction, TileValue &total);

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_REDUCERS_H
