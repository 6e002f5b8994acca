//===- Rematerialize.cpp - Recomputing a value where it is read -----------===//
//
// Copies a producer's body into a consumer, so that no tensor lies between
// them.
//
//   %messages = sweep.generic %g ins(%x at source) outs(... at edge)
//   %out = sweep.generic %g ins(%messages at edge) outs(... at destination)
//
// becomes
//
//   %out = sweep.generic %g ins(%x at source) outs(... at destination)
//
// A per-edge value is recomputed however many sweeps read it, unless
// `StoreOrRecompute.h` has decided otherwise. A value for each node is
// recomputed only if that repeats next to no work.
//
//===----------------------------------------------------------------------===//

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "FusionUtils.h"
#include "Lookups.h"
#include "StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Bounds the time and the stack that compiling one sweep takes.
constexpr int64_t kMaxBodySize = 1000;

/// A node's elementwise value may be computed once for each loop of a
/// normalisation: the mean, the variance and the result.
constexpr double kMaxReads = 3;

static bool transposes(GenericOp op) {
  return llvm::any_of(op.getInputsMutable(), [&](OpOperand &input) {
    return !Access(op.getAccess(input)).isAscending();
  });
}

/// Refuses to compute a node's `result` inside `consumer`, which reads it by
/// `access`, if that would compute its elements again and again.
static Refusal checkNoWorkRepeats(OpResult result, GenericOp consumer,
                                  const Access &access) {
  if (consumer.getGraph() && access.domain != Domain::Edge)
    return "it would be computed again for each edge of its node";
  if (result.getOwner()->getBlock() != consumer->getBlock())
    return "it is read in a loop or a branch";
  if (result.getOwner()->getNumResults() != 1 || getReaders(result).size() != 1)
    return "several kernels read it, and each would compute it";
  if ((BodyAnalysis(consumer).getFreeAxes() & ~access.getAxisSet()).any())
    return "its reader broadcasts it, and would compute it many times";

  double reads = 0;
  for (auto [number, input] : llvm::enumerate(consumer.getInputs()))
    if (findProducer(input) == result)
      reads += countReadsPerElement(consumer, number);
  if (reads > (hasFolds(cast<GenericOp>(result.getOwner())) ? 1 : kMaxReads))
    return "its reader would compute it again in each of several loops";
  return {};
}

static Refusal checkProfitable(OpResult result, GenericOp consumer,
                               const SweepBuilder::Input &input) {
  auto producer = cast<GenericOp>(result.getOwner());
  Domain domain = input.access.domain;
  if (domain == Domain::Lookup)
    return "it is a table, in which its reader looks rows up";
  bool isAtNodes = domain == Domain::Source || domain == Domain::Destination;
  if (isAtNodes && transposes(producer))
    return "each edge would transpose its node's row, element by element";
  if (isAtNodes && isMatmulByType(consumer))
    return "it is a factor of a matmul, which reads each element many times";
  if (isTrivial(producer))
    return {};

  if (hasLargeContraction(producer))
    return "it is the result of a matmul, which is never repeated";
  if (feedsLargeContraction(consumer, input))
    return "it is a factor of a matmul, which reads each element many times";
  if (Refusal reason = getReasonToStore(producer); !reason.empty())
    return reason;
  if (isMatmul(consumer) && (producer.getGraph() || hasFolds(producer)))
    return "its reader is a matmul, which takes in only elementwise work";

  std::optional<Edges> edges = Edges::of(consumer.getGraph());
  bool isPerEdge =
      hasRowPerEdge(result) ||
      (domain == Domain::Edge && (edges->source || edges->destination));
  if (isStatic(result) && !isStatic(consumer.getResult(0)) &&
      (!isPerEdge || !isWide(result)))
    return "it is static, so it is computed once for all calls";
  if (isAtNodes && isCastOfArgument(producer))
    return {};
  if (isPerEdge)
    return !consumer.getGraph() || domain == Domain::Edge
               ? ""
               : "its reader takes these edges for the nodes of another graph";
  if (producer.getGraph())
    return "it is a sum over all rows, which must end before it is read";
  return checkNoWorkRepeats(result, consumer, input.access);
}

/// Gives the fused sweep the place of `producer`. Only to spare a per-edge
/// tensor, or a copy, is a sweep that has no place tied to another's.
static LogicalResult unifyPlaces(SweepBuilder &fused, OpResult result) {
  auto producer = cast<GenericOp>(result.getOwner());
  std::optional<Place> place = getAssignedPlace(producer);
  if (place == fused.place)
    return success();
  bool isPerEdge = hasRowPerEdge(result);
  if (place ? fused.place || !isPerEdge : !isPerEdge && !isTrivial(producer))
    return failure();
  fused.place = fused.place ? fused.place : place;
  return success();
}

Refusal sweep::planInlining(Fusion &fusion, unsigned input) {
  constexpr StringLiteral kOtherRows =
      "its reader does not take its rows as rows";
  SweepBuilder &fused = fusion.fused;
  Value view = fused.inputs[input].tensor;
  OpResult result = fusion.getProducedValue(input);
  auto producerOp = cast<GenericOp>(result.getOwner());

  SweepBuilder producer(producerOp);
  producer.outputs = {producer.outputs[result.getResultNumber()]};
  std::optional<Edges> producerEdges = producer.edges;
  if (failed(unifyPlaces(fused, result)))
    return "it is pinned to another place than its reader";
  if (estimateCodeSize(*fused.body) + estimateCodeSize(*producer.body) >
      kMaxBodySize)
    return "the fused kernel would take too long to compile";
  if (producerEdges && getRequiredTraversal(producerOp) != Traversal::Edges)
    return "it comes from a reduction, which must end before it is read";

  // A dense reader of per-edge values becomes a sweep over their edges.
  if (!fused.edges && !isTrivial(producerOp) && hasRowPerEdge(result) &&
      !isMatmul(fusion.consumer) && !isMatmul(producerOp)) {
    ArrayRef<int> axes = fused.inputs[input].access.axes;
    if (axes.empty() || axes[0] == kUnit ||
        failed(convertToEdgeSweep(fused, axes[0], Domain::Edge,
                                  {.count = fused.extents[axes[0]]})))
      return kOtherRows;
  }

  ImplicitLocOpBuilder builder(fusion.consumer.getLoc(), fusion.consumer);
  Domain domain = fused.inputs[input].access.domain;
  if (domain != Domain::Uniform && !keepsRows(view, result))
    return "it is reshaped into other rows";
  if (producerEdges) {
    makeRoomForEnds(fusion, producer);
    if (failed(unifyGraphs(fused, producer, /*mayReverse=*/true)))
      return "it takes one array of indices for both ends of the edges";
  } else if (domain != Domain::Uniform &&
             failed(convertToEdgeSweep(producer,
                                       producer.outputs[0].access.axes[0],
                                       domain, *fused.edges))) {
    return kOtherRows;
  }

  if (failed(spliceProducer(builder, fused, input, producer, 0)))
    return "its feature axes do not match those of its reader";
  if (producerEdges && !impliesBounds(*fused.edges, *producerEdges))
    fusion.unchecked.emplace_back(*producerEdges, producerOp.getLoc());
  return {};
}

Refusal sweep::planRematerialization(Fusion &fusion, unsigned input) {
  Refusal refusal =
      checkProfitable(fusion.getProducedValue(input), fusion.consumer,
                      fusion.fused.inputs[input]);
  return refusal.empty() ? planInlining(fusion, input) : refusal;
}
