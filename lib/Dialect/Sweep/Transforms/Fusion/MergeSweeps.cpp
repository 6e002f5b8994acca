//===- MergeSweeps.cpp - One kernel for sweeps of the same rows -----------===//
//
// Two rules put sweeps over the same destinations into one kernel, which then
// finishes each row while it is in registers.
//
// A producer is merged with a consumer that reads its rows at their own
// destination. That joins a bias to the sum before it, and a softmax's maximum
// to the edges that read it:
//
//   %max = sweep.generic %g ins(%e at edge) { reduce maximumf }
//   %sum = sweep.generic %g ins(%e at edge, %max at destination) {...}
//
// becomes
//
//   %sum = sweep.generic %g ins(%e at edge) {
//     reduce maximumf, subf, exp, reduce addf
//   }
//
// Siblings, such as a mean and a maximum of the same messages, are merged so
// that they gather each row once.
//
// The merged sweep stands where the later of the two stood, and has the results
// of both that are still needed.
//
//===----------------------------------------------------------------------===//

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "FusionUtils.h"
#include "StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Siblings with wider rows would not keep their accumulators in registers, and
/// the narrower one would be recomputed for each tile of the wider.
constexpr int64_t kMaxSiblingWidth = 96;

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

/// Returns the values from outside that `sweep` needs.
static SetVector<Value> getNeededValues(const SweepBuilder &sweep) {
  SetVector<Value> values;
  values.insert_range(sweep.extents);
  for (Operation &op : *sweep.body)
    values.insert_range(op.getOperands());
  for (const SweepBuilder::Output &output : sweep.outputs)
    values.insert(output.value);
  for (auto [input, argument] :
       llvm::zip(sweep.inputs, sweep.body->getArguments()))
    if (values.contains(argument))
      values.insert(input.tensor);
  for (Edges::End end : {sweep.edges->source, sweep.edges->destination})
    if (end)
      values.insert_range(std::array{end.indices, end.bound});
  return values;
}

/// Puts `later`, a copy of `op`, on the edges of the grouped `earlier`.
static LogicalResult unifyDestinations(SweepBuilder &later, GenericOp op,
                                       SweepBuilder &earlier) {
  if (isGrouped(op) &&
      !(later.edges->destination == earlier.edges->destination))
    return failure();
  return unifyGraphs(earlier, later, /*mayReverse=*/!isGrouped(op));
}

/// Plans for the fused sweep to take over the results of `earlier`, whose
/// readers must then come after it.
static Refusal planAbsorption(Fusion &fusion, GenericOp earlier) {
  fusion.dependents = findDependents(earlier, fusion.consumer);
  if (!llvm::all_of(fusion.dependents, isMemoryEffectFree))
    return "an op with side effects needs the earlier kernel before the later";
  for (Value value : getNeededValues(fusion.fused))
    if (Operation *source = value.getDefiningOp();
        source == earlier || fusion.dependents.contains(source))
      return "the later kernel needs more of the earlier than its own row";
  return {};
}

static void planCheck(Fusion &fusion) {
  if (std::optional<Edges> own = Edges::of(fusion.consumer.getGraph());
      own && !impliesBounds(*fusion.fused.edges, *own))
    fusion.unchecked.emplace_back(*own, fusion.consumer.getLoc());
}

static bool isTotal(GenericOp op) {
  return getRequiredTraversal(op) == Traversal::Total;
}

/// Makes the fused sweep one over the destinations of `producer`, at which it
/// reads `input`.
static Refusal planCommonRows(Fusion &fusion, unsigned input,
                              SweepBuilder &producer) {
  SweepBuilder &fused = fusion.fused;
  if (!fused.inputs[input].access.isAscending())
    return "its reader transposes it, which is faster on many rows at a time";
  if (fused.edges) {
    if (failed(unifyDestinations(fused, fusion.consumer, producer)))
      return "its reader has other destinations, or other edges";
  } else if (fused.getFoldedAxes().any()) {
    return "its reader sums along features, which is faster on many rows at a "
           "time";
  } else if (failed(convertToEdgeSweep(fused,
                                       fused.inputs[input].access.axes[0],
                                       Domain::Destination, *producer.edges))) {
    return "its reader does not take its rows as rows";
  }
  if (fused.inputs[input].access.domain != Domain::Destination)
    return "it is read at other nodes, so all of it must be ready";
  return {};
}

Refusal sweep::planProducerMerge(Fusion &fusion, unsigned input) {
  GenericOp consumer = fusion.consumer;
  OpResult result = fusion.getProducedValue(input);
  auto producerOp = cast<GenericOp>(result.getOwner());
  Domain domain = producerOp.getDomain(*producerOp.getTiedOpOperand(result));
  if (domain == Domain::Slot)
    return "it is static, so it is put in the order of the grouping once";
  if (!isGrouped(producerOp) || domain != Domain::Destination)
    return "it has a row for each edge, and comes from a reduction";
  if (Refusal reason = getReasonToStayApart(consumer); !reason.empty())
    return reason;
  if (isTotal(consumer))
    return "its reader sums over all rows, and so does not go node by node";

  // A degree costs nothing to compute again, so its sweep is only copied.
  bool absorbs = !producerOp.getInputs().empty() ||
                 !producerOp.getBody()->getOps<ReduceOp>().empty();
  if (absorbs && producerOp->getBlock() != consumer->getBlock())
    return "it is read in a loop or a branch";
  if (absorbs && isStatic(result) != isStatic(consumer.getResult(0)))
    return "it is static, so it is computed once for all calls";

  ImplicitLocOpBuilder builder(consumer.getLoc(), consumer);
  SweepBuilder producer(producerOp);
  if (!keepsRows(fusion.fused.inputs[input].tensor, result))
    return "it is reshaped into other rows";
  if (fusion.fused.place != producer.place)
    return "it is pinned to another place than its reader";
  if (Refusal refusal = planCommonRows(fusion, input, producer);
      !refusal.empty())
    return refusal;

  SmallVector<Value> needed;
  for (Value own : producerOp.getResults())
    if (absorbs && llvm::any_of(getReaders(own), [&](Operation *reader) {
          return reader != consumer;
        }))
      needed.push_back(own);
  if (failed(spliceProducer(builder, fusion.fused, input, producer,
                            result.getResultNumber(), needed)))
    return "its feature axes do not match those of its reader";
  planCheck(fusion);
  return absorbs ? planAbsorption(fusion, producerOp) : Refusal();
}

static bool isNarrow(const SweepBuilder &sweep) {
  int64_t width = 1;
  for (int axis : llvm::seq(sweep.getNumAxes()))
    if (sweep.getFreeAxes()[axis] && width <= kMaxSiblingWidth)
      width *=
          std::min(getConstantIntValue(sweep.extents[axis]).value_or(INT32_MAX),
                   int64_t{INT32_MAX});
  return width <= kMaxSiblingWidth;
}

bool sweep::areSiblings(GenericOp op, GenericOp earlier) {
  std::optional<Edges> ours = Edges::of(op.getGraph());
  std::optional<Edges> theirs = Edges::of(earlier.getGraph());
  if (!ours || !theirs || isTotal(op) || isTotal(earlier) ||
      (!isGrouped(op) && !isGrouped(earlier)))
    return false;
  // Only a common index array shows that both have the same edges.
  auto isCommon = [&](Edges::End end) {
    return end && (end.indices == theirs->source.indices ||
                   end.indices == theirs->destination.indices);
  };
  return (isCommon(ours->source) || isCommon(ours->destination)) &&
         isFusable(earlier) && isLive(earlier);
}

Refusal sweep::planSiblingMerge(Fusion &fusion, GenericOp earlier) {
  GenericOp op = fusion.consumer;
  SweepBuilder &fused = fusion.fused;
  if (isStatic(op.getResult(0)) != isStatic(earlier.getResult(0)))
    return "one is static, so it is computed once for all calls";

  for (GenericOp own : {op, earlier})
    if (Refusal reason = getReasonToStayApart(own); !reason.empty())
      return reason;

  SweepBuilder sibling(earlier);
  Edges siblingEdges = *sibling.edges;
  if (fused.place != sibling.place)
    return "they are pinned to different places";
  if (failed(isGrouped(earlier) ? unifyDestinations(fused, op, sibling)
                                : unifyDestinations(sibling, earlier, fused)))
    return "they reduce to different ends of the edges, or over other edges";
  if (!impliesBounds(*fused.edges, siblingEdges))
    return "their numbers of nodes may differ";
  if (failed(spliceSibling(fused, sibling)))
    return "their feature axes do not match";
  if (!isNarrow(fused))
    return "their rows are too wide to stay in registers together";
  planCheck(fusion);
  return planAbsorption(fusion, earlier);
}
