//===- Primitives.h - The sweeps that all others are fused from -*- C++ -*-===//
//
// Lowering makes only these and dense sweeps, and their gradients are again of
// these kinds. So each needs one rule for its gradient, and fusion does the
// rest.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_PRIMITIVES_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_PRIMITIVES_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::sweep {

/// When it ends, pins the sweeps and slices that were built right before
/// `anchor` while it lived. If `includesAnchor`, that op may be erased
/// meanwhile, and is pinned too if it is not.
class PinScope {
public:
  PinScope(Operation *anchor, std::optional<ew::Place> place,
           bool includesAnchor = false);
  PinScope(const PinScope &) = delete;
  PinScope &operator=(const PinScope &) = delete;
  ~PinScope();

private:
  std::optional<ew::Place> place;
  Block *block;
  Operation *before;
  Operation *after;
};

/// Returns a sweep whose axes are the features of `rows`.
SweepBuilder createFeatureSweep(ImplicitLocOpBuilder &builder, Value rows,
                                const Edges &edges);

/// Returns the row of `nodes` at the given end of each edge.
Value buildGather(ImplicitLocOpBuilder &builder, const Edges &edges,
                  Value nodes, Domain end);

/// Returns the reduction of `messages` for each destination, which is the
/// identity of `kind` where there is no edge.
Value buildReduce(ImplicitLocOpBuilder &builder, const Edges &edges,
                  Value messages, arith::AtomicRMWKind kind,
                  Ties ties = Ties::All);

/// Returns the softmax of `logits` over the edges of each destination.
Value buildSoftmax(ImplicitLocOpBuilder &builder, const Edges &edges,
                   Value logits);

/// Returns `compute` of the elements of `tensors`, which have one shape.
Value buildMap(ImplicitLocOpBuilder &builder, ValueRange tensors,
               function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> compute);

Value buildSplat(ImplicitLocOpBuilder &builder, ValueRange shape, Value scalar);

/// Returns a tensor or scalar with its elements converted to `type`.
Value buildConvert(ImplicitLocOpBuilder &builder, Value value, Type type);

/// Returns an allgather of `block` or, given `rows`, a reduce_scatter.
/// `element` is the type as the program wrote it.
Value buildCollective(ImplicitLocOpBuilder &builder, Value block, Value rows,
                      ArrayRef<int32_t> group, Type element);

/// Builds a fold of `value` along each of `axes` in the body of `sweep`, whose
/// inputs must all have been read.
Value buildFolds(SweepBuilder &sweep, Value value, arith::AtomicRMWKind kind,
                 AxisSet axes);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_PRIMITIVES_H
