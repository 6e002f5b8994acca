//===- EdgeStates.cpp - Per-edge values that pass between layers ----------===//
//
// A layer ends where the edges need a sum over other edges than those of their
// own destination. Each op on edges belongs to the first layer that needs its
// result. A result that a later layer needs as well is a state, as `e` is in
//
//   for block in blocks:
//       message = block(x[src], x[dst], e)
//       x, e = x + reduce(message), e + message
//
// To recompute it would be to run all the layers before.
//
//===----------------------------------------------------------------------===//

#include "EdgeStates.h"

#include "Dependences.h"
#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"

using namespace mlir;
using namespace mlir::sweep;

namespace {
struct Readiness {
  /// The first layer that can use the value.
  int layer = 0;
  /// If not null, edges that end here can use it one layer sooner, since they
  /// need only their own row of it.
  Value destinations = {};
  bool followsEdgeMatmul = false;
};
} // namespace

/// Returns when all that `op` reads is ready.
static Readiness joinOperands(Operation *op,
                              const DenseMap<Value, Readiness> &known) {
  Readiness joined;
  for (Value source : getSources(op)) {
    Readiness own = known.lookup(source);
    joined.followsEdgeMatmul |= own.followsEdgeMatmul;
    if (own.layer > joined.layer)
      joined = {own.layer, own.destinations, joined.followsEdgeMatmul};
    else if (own.layer == joined.layer &&
             own.destinations != joined.destinations)
      joined.destinations = nullptr;
  }
  return joined;
}

static Readiness getReadiness(OpResult result, Readiness operands,
                              const EdgeRows &edgeRows) {
  auto sweep = dyn_cast<GenericOp>(result.getOwner());
  bool isMatmul = sweep && hasLargeContraction(sweep);
  if (edgeRows.contains(result)) {
    std::optional<Gather> gather = Gather::match(result);
    bool isOwnRow = gather && gather->getEnd().indices == operands.destinations;
    return {operands.layer - isOwnRow, nullptr,
            operands.followsEdgeMatmul || isMatmul};
  }
  if (sweep && llvm::any_of(sweep.getInputs(), [&](Value input) {
        return edgeRows.contains(input);
      }))
    return {operands.layer + 1,
            Edges::of(sweep.getGraph()).value_or(Edges()).destination.indices};
  return {operands.layer, isMatmul ? nullptr : operands.destinations};
}

DenseSet<Value> sweep::findEdgeStates(func::FuncOp function,
                                      const EdgeRows &edgeRows) {
  DenseMap<Value, Readiness> readiness;
  DenseMap<Operation *, int> layers;
  for (Operation &op : function.front()) {
    Readiness operands = joinOperands(&op, readiness);
    layers[&op] = operands.layer;
    for (OpResult result : op.getResults())
      readiness[result] = getReadiness(result, operands, edgeRows);
  }

  DenseSet<Value> states;
  for (Operation &op : llvm::reverse(function.front())) {
    if (op.getNumResults() != 1 || op.use_empty() ||
        !edgeRows.contains(op.getResult(0)))
      continue;
    auto readers = llvm::map_to_vector(op.getUsers(), [&](Operation *user) {
      return layers[function.front().findAncestorOpInBlock(*user)];
    });
    layers[&op] = *llvm::min_element(readers);
    if (layers[&op] < *llvm::max_element(readers) &&
        readiness[op.getResult(0)].followsEdgeMatmul)
      states.insert(op.getResult(0));
  }
  return states;
}
