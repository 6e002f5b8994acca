//===- MergeSweeps.cpp - Sharing a kernel between sweeps of the same rows -===//
//
// The merged sweep stands where the later of the two stood, and has the results
// of both that are still needed.
//
//===----------------------------------------------------------------------===//

#include "FusionRules.h"
#include "FusionUtils.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Siblings with wider rows would not keep their accumulators in registers, and
/// the narrower one would be recomputed for each tile of the wider.
constexpr int64_t kMaxSiblingWidth = 96;

static bool isGrouped(GenericOp op) {
  return getRequiredTraversal(op) == Traversal::Grouped &&
         Edges::of(op.getGraph());
}

/// Returns the ops between `first` and `last` that depend on `first`.
static SetVector<Operation *> findDependents(Operation *first,
                                             Operation *last) {
  SetVector<Operation *> dependents;
  for (Operation *op = first->getNextNode(); op != last;
       op = op->getNextNode()) {
    op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source == first || dependents.contains(source))
          dependents.insert(op);
    });
  }
  return dependents;
}

/// Returns the values from outside that `draft` needs.
static SetVector<Value> getNeededValues(const Draft &draft) {
  SetVector<Value> values;
  values.insert_range(draft.extents);
  for (Operation &op : *draft.body)
    values.insert_range(op.getOperands());
  for (const Draft::Output &output : draft.outputs)
    values.insert(output.value);
  for (auto [input, argument] :
       llvm::zip(draft.inputs, draft.body->getArguments()))
    if (values.contains(argument))
      values.insert(input.tensor);
  for (Edges::End end : {draft.edges->source, draft.edges->destination})
    if (end)
      values.insert_range(std::array{end.indices, end.bound});
  return values;
}

/// Puts `op` on the edges of the grouped `earlier`. Both become drafts.
static LogicalResult shareRows(Draft &later, GenericOp op, Draft &earlier) {
  if (isGrouped(op) &&
      !(later.edges->destination == earlier.edges->destination))
    return failure();
  return shareEdges(earlier, later, /*mayReverse=*/!isGrouped(op));
}

/// Builds `merged`, which holds `op` and, if `absorbs`, the results of
/// `earlier`.
static GenericOp commit(Draft &merged, GenericOp op, GenericOp earlier,
                        bool absorbs) {
  SetVector<Operation *> dependents;
  if (absorbs) {
    dependents = findDependents(earlier, op);
    if (!llvm::all_of(dependents, isMemoryEffectFree) ||
        llvm::any_of(getNeededValues(merged), [&](Value value) {
          Operation *source = value.getDefiningOp();
          return source == earlier || dependents.contains(source);
        }))
      return nullptr;
  }

  std::optional<Edges> own = Edges::of(op.getGraph());
  if (own && !impliesBounds(*merged.edges, *own)) {
    OpBuilder builder(op);
    keepCheck(builder, op, merged);
  }
  for (Operation *dependent : llvm::reverse(dependents))
    dependent->moveAfter(op);
  return replaceWithDraft(op, merged);
}

static GenericOp tryMerging(GenericOp op, unsigned input) {
  Draft host(op);
  Value view = host.inputs[input].tensor;
  OpResult result = findProducer(view);
  auto producer = result ? cast<GenericOp>(result.getOwner()) : nullptr;
  if (!producer || !isGrouped(producer) ||
      producer.getDomain(*producer.getTiedOpOperand(result)) !=
          Domain::Destination)
    return nullptr;
  // A degree costs nothing to compute again.
  bool absorbs = !producer.getInputs().empty() ||
                 !producer.getBody()->getOps<ReduceOp>().empty();
  if (absorbs && (producer->getBlock() != op->getBlock() ||
                  isStatic(result) != isStatic(op.getResult(0))))
    return nullptr;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Draft guest(producer);
  // A transposition is faster on several rows and lines at a time.
  if (!keepsRows(builder, view, result) || host.place != guest.place ||
      !host.inputs[input].access.isAscending())
    return nullptr;
  // A dense fold, such as a matmul, is faster on several rows at a time.
  if (host.edges ? failed(shareRows(host, op, guest))
                 : host.getFoldedAxes().any() ||
                       failed(promote(host, host.inputs[input].access.axes[0],
                                      Domain::Destination, *guest.edges)))
    return nullptr;
  if (host.inputs[input].access.domain != Domain::Destination)
    return nullptr;

  auto needed = llvm::filter_to_vector(producer.getResults(), [&](Value own) {
    return absorbs && llvm::any_of(getReaders(own), [&](Operation *reader) {
             return reader != op;
           });
  });
  if (failed(spliceProducer(builder, host, input, guest,
                            result.getResultNumber(),
                            llvm::to_vector_of<Value>(needed))))
    return nullptr;
  return commit(host, op, producer, absorbs);
}

static bool canMerge(GenericOp op) {
  return getRequiredTraversal(op) != Traversal::Total;
}

GenericOp ew::mergeProducer(GenericOp op) {
  if (canMerge(op))
    for (unsigned input : llvm::seq<unsigned>(Draft(op).inputs.size()))
      if (GenericOp merged = tryMerging(op, input))
        return merged;
  return nullptr;
}

static bool isNarrow(const Draft &draft) {
  int64_t width = 1;
  for (int axis : llvm::seq(draft.getNumAxes()))
    if (draft.getFreeAxes()[axis] && width <= kMaxSiblingWidth)
      width *=
          std::min(getConstantIntValue(draft.extents[axis]).value_or(INT32_MAX),
                   int64_t{INT32_MAX});
  return width <= kMaxSiblingWidth;
}

static GenericOp tryMerging(GenericOp op, GenericOp earlier) {
  if (!canMerge(earlier) || !isLive(earlier) || !isFusable(earlier) ||
      !Edges::of(earlier.getGraph()) ||
      (!isGrouped(op) && !isGrouped(earlier)) ||
      isStatic(op.getResult(0)) != isStatic(earlier.getResult(0)))
    return nullptr;
  Draft host(op), guest(earlier);
  Edges theirs = *guest.edges;
  // Only a common index array shows that both have the same edges.
  auto has = [&](Edges::End end) {
    return end && (end.indices == theirs.source.indices ||
                   end.indices == theirs.destination.indices);
  };
  if (host.place != guest.place ||
      (!has(host.edges->source) && !has(host.edges->destination)) ||
      failed(isGrouped(earlier) ? shareRows(host, op, guest)
                                : shareRows(guest, earlier, host)) ||
      !impliesBounds(*host.edges, theirs) ||
      failed(spliceSibling(host, guest)) || !isNarrow(host))
    return nullptr;
  return commit(host, op, earlier, /*absorbs=*/true);
}

GenericOp ew::mergeSibling(GenericOp op) {
  if (!canMerge(op) || !Edges::of(op.getGraph()))
    return nullptr;
  for (Operation *earlier = op->getPrevNode(); earlier;
       earlier = earlier->getPrevNode())
    if (auto sibling = dyn_cast<GenericOp>(earlier))
      if (GenericOp merged = tryMerging(op, sibling))
        return merged;
  return nullptr;
}
