//===- Reducers.h - The arithmetic of reductions ----------------*- C++ -*-===//
//
// Every kernel reduces through these functions, so all round alike.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_REDUCERS_H
#define EDGEWISE_LIB_CODEGEN_CPU_REDUCERS_H

#include "Evaluator.h"

namespace mlir::ew::cpu {

/// Returns the accumulators of `reduce` before any edge.
TileValue buildIdentity(Kernel &kernel, const Tile &tile,
                        sweep::ReduceOp reduce);

/// Reduces `addition`, another accumulator, into `total`.
void combine(LoopBuilder &b, arith::AtomicRMWKind kind, TileValue &total,
             const TileValue &addition);

/// Reduces the message of the edge that `edge` is at into `total`.
void accumulate(Evaluator &edge, sweep::ReduceOp reduce, TileValue &total);

TileValue buildFold(Evaluator &outer, sweep::FoldOp fold);

/// Builds a loop that carries `totals` in registers.
void buildReducingLoop(LoopBuilder &b, Value begin, Value end, int64_t step,
                       MutableArrayRef<TileValue> totals,
                       function_ref<void(Value)> buildBody);

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_REDUCERS_H
