//===- FusionUtils.cpp - Putting two sweeps into one ----------------------===//

#include "FusionUtils.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::sweep;

/// In a map from a producer's axes to a consumer's, one that has no place yet.
constexpr int kUnmapped = -2;

static SmallVector<Access *> getAccesses(SweepBuilder &sweep) {
  SmallVector<Access *> accesses;
  for (SweepBuilder::Input &input : sweep.inputs)
    accesses.push_back(&input.access);
  for (SweepBuilder::Output &output : sweep.outputs)
    accesses.push_back(&output.access);
  return accesses;
}

//===----------------------------------------------------------------------===//
// Rows and edges
//===----------------------------------------------------------------------===//

LogicalResult sweep::convertToEdgeSweep(SweepBuilder &sweep, int rowAxis,
                                        Domain domain, const Edges &edges) {
  if (rowAxis == kUnit || sweep.getFoldedAxes()[rowAxis])
    return failure();
  for (Access *access : getAccesses(sweep)) {
    if (!access->getAxisSet()[rowAxis])
      continue;
    if (access->axes.front() != rowAxis || access->stretch[rowAxis])
      return failure();
    access->domain = domain;
    access->axes.erase(access->axes.begin());
  }
  sweep.edges = edges;
  return success();
}

LogicalResult sweep::convertToDenseSweep(SweepBuilder &sweep) {
  if (sweep.getNumAxes() == kMaxAxes || !sweep.body->getOps<LookupOp>().empty())
    return failure();
  int rowAxis = sweep.getNumAxes();
  sweep.extents.push_back(sweep.edges->count);
  sweep.edges.reset();
  for (Access *access : getAccesses(sweep)) {
    if (access->domain != Domain::Edge)
      continue;
    access->domain = Domain::Uniform;
    access->axes.insert(access->axes.begin(), rowAxis);
  }

  SmallVector<int> order = {rowAxis};
  llvm::append_range(order, llvm::seq(rowAxis));
  sweep.keepAxes(order);
  return success();
}

/// Returns how many ends the two have in common, or -1 if they conflict.
static int countCommonEnds(const Edges &consumer, const Edges &producer) {
  int count = 0;
  for (auto [ours, theirs] : {std::pair(consumer.source, producer.source),
                              {consumer.destination, producer.destination}}) {
    if (ours && theirs && ours.indices != theirs.indices)
      return -1;
    count += ours && theirs;
  }
  return count;
}

LogicalResult sweep::unifyGraphs(SweepBuilder &consumer, SweepBuilder &producer,
                                 bool mayReverse) {
  Edges &edges = *consumer.edges;
  Edges theirs = *producer.edges;
  if (mayReverse && countCommonEnds(edges, theirs.reverse()) >
                        countCommonEnds(edges, theirs)) {
    theirs = theirs.reverse();
    for (Access *access : getAccesses(producer)) {
      if (access->domain == Domain::Source)
        access->domain = Domain::Destination;
      else if (access->domain == Domain::Destination)
        access->domain = Domain::Source;
    }
  }
  if (countCommonEnds(edges, theirs) < 0)
    return failure();
  if (!edges.source)
    edges.source = theirs.source;
  if (!edges.destination)
    edges.destination = theirs.destination;
  producer.edges = edges;
  return success();
}

bool sweep::impliesBounds(const Edges &consumer, const Edges &producer) {
  return llvm::all_of(
      std::array{producer.source, producer.destination}, [&](Edges::End end) {
        return !end || end == consumer.source || end == consumer.destination;
      });
}

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

/// Makes two axes of `axis`, the outer of extent `outer`.
static LogicalResult splitAxis(ImplicitLocOpBuilder &builder,
                               SweepBuilder &sweep, int axis, int64_t outer) {
  if (sweep.getNumAxes() == kMaxAxes ||
      !getConstantIntValue(sweep.extents[axis]))
    return failure();
  int64_t inner = *getConstantIntValue(sweep.extents[axis]) / outer;
  Value innerExtent = arith::ConstantIndexOp::create(builder, inner);
  sweep.extents[axis] = arith::ConstantIndexOp::create(builder, outer);
  sweep.extents.insert(sweep.extents.begin() + axis + 1, innerExtent);

  for (SweepBuilder::Input &input : sweep.inputs) {
    const int *found = llvm::find(input.access.axes, axis);
    if (found == input.access.axes.end())
      continue;
    if (input.access.stretch[axis])
      return failure();
    SmallVector<Value> shape = buildShape(builder, input.tensor);
    auto *own = shape.begin() + input.access.getNumRowAxes() +
                (found - input.access.axes.begin());
    *own = innerExtent;
    shape.insert(own, sweep.extents[axis]);
    input.tensor = buildReshape(builder, input.tensor, shape);
  }

  auto numbers =
      llvm::map_to_vector(llvm::seq(sweep.getNumAxes()),
                          [&](int old) { return old + (old > axis); });
  for (Access *access : getAccesses(sweep)) {
    renumber(*access, numbers);
    if (auto *found = llvm::find(access->axes, axis);
        found != access->axes.end())
      access->axes.insert(found + 1, axis + 1);
  }
  for (FoldOp fold : llvm::to_vector(sweep.body->getOps<FoldOp>())) {
    fold.setAxis(numbers[fold.getAxis()]);
    if (std::cmp_not_equal(fold.getAxis(), axis))
      continue;
    auto first = cast<FoldOp>(OpBuilder(fold).clone(*fold));
    first.setAxis(axis + 1);
    fold.getValueMutable().assign(first);
  }
  return success();
}

/// Returns the axes of `access` that have more than one point.
static SmallVector<int> getProperAxes(const SweepBuilder &sweep,
                                      const Access &access) {
  return llvm::filter_to_vector(access.axes, [&](int axis) {
    return axis != kUnit && !isOneInteger(sweep.extents[axis]);
  });
}

/// Splits axes on both sides of a reshape until they correspond one
/// to one.
static LogicalResult refineAxes(ImplicitLocOpBuilder &builder,
                                SweepBuilder &consumer,
                                const SweepBuilder::Input &input,
                                SweepBuilder &producer, const Access &written) {
  for (size_t position = 0;; ++position) {
    const Access &read = input.access;
    SmallVector<int> ours = getProperAxes(consumer, read);
    SmallVector<int> theirs = getProperAxes(producer, written);
    if (position >= std::min(ours.size(), theirs.size()))
      return success(ours.size() == theirs.size());
    // Where the input stretches, that is not the extent of the axis.
    Value ourExtent = buildExtent(
        builder, input.tensor,
        read.getNumRowAxes() +
            (llvm::find(read.axes, ours[position]) - read.axes.begin()));
    if (!read.stretch[ours[position]])
      ourExtent = consumer.extents[ours[position]];
    Value theirExtent = producer.extents[theirs[position]];
    if (isSameExtent(ourExtent, theirExtent))
      continue;
    int64_t our = getConstantIntValue(ourExtent).value_or(0);
    int64_t their = getConstantIntValue(theirExtent).value_or(0);
    if (our <= 0 || their <= 0 || std::max(our, their) % std::min(our, their) ||
        failed(our > their
                   ? splitAxis(builder, consumer, ours[position], their)
                   : splitAxis(builder, producer, theirs[position], our)))
      return failure();
  }
}

/// Finds a place among the consumer's axes for each of the producer's that has
/// none.
static LogicalResult placeAxes(SweepBuilder &consumer,
                               const SweepBuilder &producer,
                               MutableArrayRef<int> places) {
  auto findPlace = [&](AxisSet candidates, Value extent) {
    for (int axis : llvm::seq(consumer.getNumAxes()))
      if (candidates[axis] && !llvm::is_contained(places, axis) &&
          isSameExtent(consumer.extents[axis], extent))
        return axis;
    consumer.extents.push_back(extent);
    return consumer.getNumAxes() - 1;
  };
  AxisSet consumerFree = consumer.getFreeAxes(),
          consumerFolded = consumer.getFoldedAxes();
  AxisSet free = producer.getFreeAxes(), folded = producer.getFoldedAxes();
  for (int axis : llvm::seq(producer.getNumAxes())) {
    if (places[axis] != kUnmapped)
      continue;
    if (consumer.getNumAxes() == kMaxAxes)
      return failure();
    // Sharing a folded axis lets CSE find the folds that both compute.
    places[axis] = free[axis] || folded[axis]
                       ? findPlace(free[axis] ? consumerFree : consumerFolded,
                                   producer.extents[axis])
                       : kUnit;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

/// Returns whether the axes of every output lie among those of one of them, and
/// each is written even if some axis turns out to be empty.
static bool hasCompatibleOutputs(const SweepBuilder &sweep) {
  AxisSet free = sweep.getFreeAxes();
  bool hasWidest = false;
  for (const SweepBuilder::Output &output : sweep.outputs) {
    AxisSet lacking = free & ~output.access.getAxisSet();
    hasWidest |= lacking.none();
    if (!output.access.isAscending() || output.access.stretch.any())
      return false;
    for (int axis : llvm::seq(sweep.getNumAxes()))
      if (lacking[axis] &&
          getConstantIntValue(sweep.extents[axis]).value_or(0) <= 0)
        return false;
  }
  return hasWidest && (free & sweep.getFoldedAxes()).none();
}

/// Copies the producer's body to the start of the consumer's, and its outputs
/// that replace one of `needed`. Afterwards all its outputs are in the
/// consumer's terms.
static LogicalResult copyBody(SweepBuilder &consumer, SweepBuilder &producer,
                              MutableArrayRef<int> places, AxisSet stretch,
                              ValueRange needed) {
  if (failed(placeAxes(consumer, producer, places)))
    return failure();
  consumer.bodyBuilder.setLoc(consumer.bodyBuilder.getFusedLoc(
      {consumer.bodyBuilder.getLoc(), producer.bodyBuilder.getLoc()}));
  // A reduction cannot be computed inside the loop of a fold.
  if (!producer.body->getOps<ReduceOp>().empty())
    for (int axis : llvm::seq(producer.getNumAxes()))
      if (producer.getFreeAxes()[axis] && places[axis] != kUnit &&
          consumer.getFoldedAxes()[places[axis]])
        return failure();
  for (Access *access : getAccesses(producer)) {
    renumber(*access, places);
    access->stretch |= stretch & access->getAxisSet();
  }

  IRMapping mapping;
  for (auto [input, argument] :
       llvm::zip(producer.inputs, producer.body->getArguments()))
    mapping.map(argument, consumer.addInput(input.tensor, input.access));
  OpBuilder builder(consumer.bodyBuilder.getContext());
  builder.setInsertionPointToStart(consumer.body.get());
  for (Operation &op : *producer.body)
    if (auto fold = dyn_cast<FoldOp>(builder.clone(op, mapping)))
      fold.setAxis(places[fold.getAxis()]);

  for (SweepBuilder::Output &output : producer.outputs) {
    output.value = mapping.lookupOrDefault(output.value);
    if (llvm::is_contained(needed, output.replaces))
      consumer.outputs.push_back(output);
  }
  return success(hasCompatibleOutputs(consumer));
}

static void replaceArgument(SweepBuilder &sweep, unsigned input,
                            Value replacement) {
  Value argument = sweep.body->getArgument(input);
  argument.replaceAllUsesWith(replacement);
  for (SweepBuilder::Output &output : sweep.outputs)
    if (output.value == argument)
      output.value = replacement;
}

LogicalResult sweep::spliceProducer(ImplicitLocOpBuilder &builder,
                                    SweepBuilder &consumer, unsigned input,
                                    SweepBuilder &producer, unsigned output,
                                    ValueRange needed) {
  const Access &written = producer.outputs[output].access;
  SmallVector<int> ours = consumer.inputs[input].access.axes,
                   theirs = written.axes;
  if (consumer.inputs[input].tensor.getDefiningOp<ReshapeOp>()) {
    const Access &read = consumer.inputs[input].access;
    if (failed(refineAxes(builder, consumer, consumer.inputs[input], producer,
                          written)))
      return failure();
    ours = getProperAxes(consumer, read);
    theirs = getProperAxes(producer, written);
  }

  SmallVector<int> places(producer.getNumAxes(), kUnmapped);
  for (int axis : written.axes)
    if (axis != kUnit)
      places[axis] = kUnit;
  for (auto [our, their] : llvm::zip_equal(ours, theirs))
    if (their != kUnit)
      places[their] = our;

  unsigned numInputs = consumer.inputs.size();
  if (failed(copyBody(consumer, producer, places,
                      consumer.inputs[input].access.stretch, needed)))
    return failure();
  replaceArgument(consumer, input, producer.outputs[output].value);
  for (unsigned other : llvm::seq(numInputs))
    for (const SweepBuilder::Output &produced : producer.outputs)
      if (consumer.inputs[other].tensor == produced.replaces &&
          consumer.inputs[other].access == produced.access)
        replaceArgument(consumer, other, produced.value);
  return success();
}

LogicalResult sweep::spliceSibling(SweepBuilder &consumer,
                                   SweepBuilder &producer) {
  SmallVector<int> places(producer.getNumAxes(), kUnmapped);
  return copyBody(
      consumer, producer, places, /*stretch=*/{},
      llvm::map_to_vector(producer.outputs,
                          std::mem_fn(&SweepBuilder::Output::replaces)));
}
