//===- EdgePass.h - One pass of a sweep over some edges ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_EDGEPASS_H
#define EDGEWISE_LIB_CODEGEN_COMMON_EDGEPASS_H

#include "Reducers.h"

namespace mlir::ew::codegen {

/// Returns the reductions that `pass` over the edges computes, counted from 0.
SmallVector<sweep::ReduceOp> getReductions(Kernel &kernel, unsigned pass);

/// Binds the reductions of the passes before `pass` to state `number`.
void loadPassesBefore(BodyEmitter &row, unsigned pass, const States &states,
                      Value number);

/// Writes the reductions of `pass` to state `number`.
void storePass(BodyEmitter &row, unsigned pass, const States &states,
               Value number);

/// Returns the states `[begin, end)` of `reduce`, combined from first to last.
/// There must be at least one.
TileValue combineParts(Kernel &kernel, const Tile &tile, sweep::ReduceOp reduce,
                       const States &states, Value begin, Value end);

/// Writes the outputs that are not per edge.
void storeRow(BodyEmitter &row, bool mayStream = false);

/// What a pass does at each edge. A device supplies the loop.
class EdgePass {
public:
  using Visitor = function_ref<void(EdgeIndices)>;

  EdgePass(BodyEmitter &row, unsigned pass);

  /// Returns the values that the pass reduces or writes.
  ArrayRef<Value> getRoots() const { return roots; }
  ArrayRef<OpOperand *> getOutputs() const { return outputs; }
  MutableArrayRef<TileValue> getTotals() { return totals; }

  /// Builds the pass, and binds its reductions in the row. `buildLoop` must
  /// visit the edges from `begin` to `end` in loops that carry `getTotals`.
  void build(Value begin, Value end, function_ref<void(Visitor)> buildLoop);

  /// Like that, but `buildLoop` gets what is the same at all edges, and calls
  /// `visit`. If it `needsEdge`, it runs only if there is one.
  void build(Value begin, Value end, bool needsEdge,
             function_ref<void(const BodyEmitter &invariant)> buildLoop);

  /// Reduces `edge` into `accumulators`, and writes its outputs.
  void visit(BodyEmitter &edge, MutableArrayRef<TileValue> accumulators);

private:
  BodyEmitter &row;
  SmallVector<sweep::ReduceOp> reductions;
  SmallVector<TileValue> totals;
  SmallVector<Value> roots;
  SmallVector<OpOperand *> outputs;
};

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_EDGEPASS_H
