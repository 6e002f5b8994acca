//===- Reducers.h - The arithmetic of reductions ----------------*- C++ -*-===//
//
// Every kernel reduces through these functions, so all round alike.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_REDUCERS_H
#define EDGEWISE_LIB_CODEGEN_COMMON_REDUCERS_H

#include "BodyEmitter.h"

namespace mlir::ew::codegen {

TileValue splatIdentity(LoopBuilder &b, const Tile &tile,
                        arith::AtomicRMWKind kind, Type type, AxisSet axes);

Value combineVectors(LoopBuilder &b, arith::AtomicRMWKind kind, Value total,
                     Value addition);

/// Returns the accumulators of `reduce` before any edge.
TileValue buildIdentity(Kernel &kernel, const Tile &tile,
                        sweep::ReduceOp reduce);

/// Reduces `addition`, another accumulator, into `total`.
void combine(LoopBuilder &b, arith::AtomicRMWKind kind, TileValue &total,
             const TileValue &addition);

/// Reduces the message of the edge that `edge` is at into `total`.
void accumulate(BodyEmitter &edge, sweep::ReduceOp reduce, TileValue &total);

/// Reduces the term of `fold` at `point` into `total`.
void accumulate(BodyEmitter &point, sweep::FoldOp fold, TileValue &total);

TileValue buildFold(BodyEmitter &outer, sweep::FoldOp fold);

/// Builds a loop that carries `totals` in registers.
void buildReducingLoop(LoopBuilder &b, Value begin, Value end, Value step,
                       MutableArrayRef<TileValue> totals,
                       function_ref<void(Value)> buildBody);
inline void buildReducingLoop(LoopBuilder &b, Value begin, Value end,
                              int64_t step, MutableArrayRef<TileValue> totals,
                              function_ref<void(Value)> buildBody) {
  buildReducingLoop(b, begin, end, b.index(step), totals, buildBody);
}

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_REDUCERS_H
