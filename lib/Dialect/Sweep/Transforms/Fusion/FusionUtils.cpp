//===- FusionUtils.cpp - Putting two sweeps into one ----------------------===//

#include "FusionUtils.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::sweep;

/// In a map from a guest's axes to a host's, one that has no place yet.
constexpr int kUnmapped = -2;

OpResult ew::findProducer(Value tensor) {
  tensor = skipCasts(tensor);
  if (auto reshape = tensor.getDefiningOp<ReshapeOp>())
    tensor = skipCasts(reshape.getSource());
  return tensor.getDefiningOp<GenericOp>() ? cast<OpResult>(tensor)
                                           : OpResult();
}

static SmallVector<Access *> getAccesses(Draft &draft) {
  SmallVector<Access *> accesses;
  for (Draft::Input &input : draft.inputs)
    accesses.push_back(&input.access);
  for (Draft::Output &output : draft.outputs)
    accesses.push_back(&output.access);
  return accesses;
}

//===----------------------------------------------------------------------===//
// Rows and edges
//===----------------------------------------------------------------------===//

LogicalResult ew::promote(Draft &draft, int rowAxis, Domain domain,
                          const Edges &edges) {
  if (rowAxis == kUnit || draft.getFoldedAxes()[rowAxis])
    return failure();
  for (Access *access : getAccesses(draft)) {
    if (!access->getAxisSet()[rowAxis])
      continue;
    if (access->axes.front() != rowAxis || access->stretch[rowAxis])
      return failure();
    access->domain = domain;
    access->axes.erase(access->axes.begin());
  }
  draft.edges = edges;
  return success();
}

LogicalResult ew::demote(Draft &draft) {
  if (draft.getNumAxes() == kMaxAxes)
    return failure();
  int rowAxis = draft.getNumAxes();
  draft.extents.push_back(draft.edges->count);
  draft.edges.reset();
  for (Access *access : getAccesses(draft))
    if (std::exchange(access->domain, Domain::Uniform) == Domain::Edge)
      access->axes.insert(access->axes.begin(), rowAxis);

  SmallVector<int> order = {rowAxis};
  llvm::append_range(order, llvm::seq(rowAxis));
  draft.keepAxes(order);
  return success();
}

/// Returns how many ends the two have in common, or -1 if they conflict.
static int countCommonEnds(const Edges &host, const Edges &guest) {
  int count = 0;
  for (auto [ours, theirs] : {std::pair(host.source, guest.source),
                              {host.destination, guest.destination}}) {
    if (ours && theirs && ours.indices != theirs.indices)
      return -1;
    count += ours && theirs;
  }
  return count;
}

LogicalResult ew::shareEdges(Draft &host, Draft &guest, bool mayReverse) {
  Edges &edges = *host.edges;
  Edges theirs = *guest.edges;
  if (mayReverse && countCommonEnds(edges, theirs.reverse()) >
                        countCommonEnds(edges, theirs)) {
    theirs = theirs.reverse();
    for (Access *access : getAccesses(guest)) {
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
  guest.edges = edges;
  return success();
}

bool ew::impliesBounds(const Edges &host, const Edges &guest) {
  return llvm::all_of(
      std::array{guest.source, guest.destination}, [&](Edges::End end) {
        return !end || end == host.source || end == host.destination;
      });
}

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

/// Makes two axes of `axis`, the outer of extent `outer`.
static LogicalResult splitAxis(ImplicitLocOpBuilder &builder, Draft &draft,
                               int axis, int64_t outer) {
  if (draft.getNumAxes() == kMaxAxes ||
      !getConstantIntValue(draft.extents[axis]))
    return failure();
  int64_t inner = *getConstantIntValue(draft.extents[axis]) / outer;
  Value innerExtent = arith::ConstantIndexOp::create(builder, inner);
  draft.extents[axis] = arith::ConstantIndexOp::create(builder, outer);
  draft.extents.insert(draft.extents.begin() + axis + 1, innerExtent);

  for (Draft::Input &input : draft.inputs) {
    const int *found = llvm::find(input.access.axes, axis);
    if (found == input.access.axes.end())
      continue;
    if (input.access.stretch[axis])
      return failure();
    SmallVector<Value> shape = buildShape(builder, input.tensor);
    auto *own = shape.begin() + input.access.getNumRowAxes() +
                (found - input.access.axes.begin());
    *own = innerExtent;
    shape.insert(own, draft.extents[axis]);
    input.tensor = buildReshape(builder, input.tensor, shape);
  }

  auto numbers =
      llvm::map_to_vector(llvm::seq(draft.getNumAxes()),
                          [&](int old) { return old + (old > axis); });
  for (Access *access : getAccesses(draft)) {
    renumber(*access, numbers);
    if (auto *found = llvm::find(access->axes, axis);
        found != access->axes.end())
      access->axes.insert(found + 1, axis + 1);
  }
  for (FoldOp fold : llvm::to_vector(draft.body->getOps<FoldOp>())) {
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
static SmallVector<int> getProperAxes(const Draft &draft,
                                      const Access &access) {
  return llvm::filter_to_vector(access.axes, [&](int axis) {
    return axis != kUnit && !isOneInteger(draft.extents[axis]);
  });
}

/// Splits axes on both sides of a reshape until they correspond one to one.
static LogicalResult refineAxes(ImplicitLocOpBuilder &builder, Draft &host,
                                const Draft::Input &input, Draft &guest,
                                const Access &written) {
  for (size_t position = 0;; ++position) {
    const Access &read = input.access;
    SmallVector<int> ours = getProperAxes(host, read);
    SmallVector<int> theirs = getProperAxes(guest, written);
    if (position >= std::min(ours.size(), theirs.size()))
      return success(ours.size() == theirs.size());
    // Where the input stretches, that is not the extent of the axis.
    Value ourExtent = buildExtent(
        builder, input.tensor,
        read.getNumRowAxes() +
            (llvm::find(read.axes, ours[position]) - read.axes.begin()));
    if (!read.stretch[ours[position]])
      ourExtent = host.extents[ours[position]];
    Value theirExtent = guest.extents[theirs[position]];
    if (isSameExtent(ourExtent, theirExtent))
      continue;
    int64_t our = getConstantIntValue(ourExtent).value_or(0);
    int64_t their = getConstantIntValue(theirExtent).value_or(0);
    if (our <= 0 || their <= 0 || std::max(our, their) % std::min(our, their) ||
        failed(our > their ? splitAxis(builder, host, ours[position], their)
                           : splitAxis(builder, guest, theirs[position], our)))
      return failure();
  }
}

/// Finds a place among the host's axes for each of the guest's that has none.
static LogicalResult placeAxes(Draft &host, const Draft &guest,
                               MutableArrayRef<int> places) {
  auto findPlace = [&](AxisSet candidates, Value extent) {
    for (int axis : llvm::seq(host.getNumAxes()))
      if (candidates[axis] && !llvm::is_contained(places, axis) &&
          isSameExtent(host.extents[axis], extent))
        return axis;
    host.extents.push_back(extent);
    return host.getNumAxes() - 1;
  };
  AxisSet hostFree = host.getFreeAxes(), hostFolded = host.getFoldedAxes();
  AxisSet free = guest.getFreeAxes(), folded = guest.getFoldedAxes();
  for (int axis : llvm::seq(guest.getNumAxes())) {
    if (places[axis] != kUnmapped)
      continue;
    if (host.getNumAxes() == kMaxAxes)
      return failure();
    // Sharing a folded axis lets CSE find the folds that both compute.
    places[axis] =
        free[axis] || folded[axis]
            ? findPlace(free[axis] ? hostFree : hostFolded, guest.extents[axis])
            : kUnit;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

/// Returns whether the axes of every output lie among those of one of them, and
/// each is written even if some axis turns out to be empty.
static bool hasCompatibleOutputs(const Draft &draft) {
  AxisSet free = draft.getFreeAxes();
  bool hasWidest = false;
  for (const Draft::Output &output : draft.outputs) {
    AxisSet lacking = free & ~output.access.getAxisSet();
    hasWidest |= lacking.none();
    if (!output.access.isAscending() || output.access.stretch.any())
      return false;
    for (int axis : llvm::seq(draft.getNumAxes()))
      if (lacking[axis] &&
          getConstantIntValue(draft.extents[axis]).value_or(0) <= 0)
        return false;
  }
  return hasWidest && (free & draft.getFoldedAxes()).none();
}

/// Copies the guest's body to the start of the host's, and its outputs that
/// replace one of `needed`. Afterwards all its outputs are in the host's terms.
static LogicalResult copyBody(Draft &host, Draft &guest,
                              MutableArrayRef<int> places, AxisSet stretch,
                              ValueRange needed) {
  if (failed(placeAxes(host, guest, places)))
    return failure();
  host.b.setLoc(host.b.getFusedLoc({host.b.getLoc(), guest.b.getLoc()}));
  // A reduction cannot be computed inside the loop of a fold.
  if (!guest.body->getOps<ReduceOp>().empty())
    for (int axis : llvm::seq(guest.getNumAxes()))
      if (guest.getFreeAxes()[axis] && places[axis] != kUnit &&
          host.getFoldedAxes()[places[axis]])
        return failure();
  for (Access *access : getAccesses(guest)) {
    renumber(*access, places);
    access->stretch |= stretch & access->getAxisSet();
  }

  IRMapping mapping;
  for (auto [input, argument] :
       llvm::zip(guest.inputs, guest.body->getArguments()))
    mapping.map(argument, host.read(input.tensor, input.access));
  OpBuilder builder(host.b.getContext());
  builder.setInsertionPointToStart(host.body.get());
  for (Operation &op : *guest.body)
    if (auto fold = dyn_cast<FoldOp>(builder.clone(op, mapping)))
      fold.setAxis(places[fold.getAxis()]);

  for (Draft::Output &output : guest.outputs) {
    output.value = mapping.lookupOrDefault(output.value);
    if (llvm::is_contained(needed, output.replaces))
      host.outputs.push_back(output);
  }
  return success(hasCompatibleOutputs(host));
}

static void replaceArgument(Draft &draft, unsigned input, Value replacement) {
  Value argument = draft.body->getArgument(input);
  argument.replaceAllUsesWith(replacement);
  for (Draft::Output &output : draft.outputs)
    if (output.value == argument)
      output.value = replacement;
}

LogicalResult ew::spliceProducer(ImplicitLocOpBuilder &builder, Draft &host,
                                 unsigned input, Draft &guest, unsigned output,
                                 ValueRange needed) {
  const Access &written = guest.outputs[output].access;
  SmallVector<int> ours = host.inputs[input].access.axes, theirs = written.axes;
  if (host.inputs[input].tensor.getDefiningOp<ReshapeOp>()) {
    const Access &read = host.inputs[input].access;
    if (failed(refineAxes(builder, host, host.inputs[input], guest, written)))
      return failure();
    ours = getProperAxes(host, read);
    theirs = getProperAxes(guest, written);
  }

  SmallVector<int> places(guest.getNumAxes(), kUnmapped);
  for (int axis : written.axes)
    if (axis != kUnit)
      places[axis] = kUnit;
  for (auto [our, their] : llvm::zip_equal(ours, theirs))
    if (their != kUnit)
      places[their] = our;

  unsigned numInputs = host.inputs.size();
  if (failed(copyBody(host, guest, places, host.inputs[input].access.stretch,
                      needed)))
    return failure();
  replaceArgument(host, input, guest.outputs[output].value);
  for (unsigned other : llvm::seq(numInputs))
    for (const Draft::Output &produced : guest.outputs)
      if (host.inputs[other].tensor == produced.replaces &&
          host.inputs[other].access == produced.access)
        replaceArgument(host, other, produced.value);
  return success();
}

LogicalResult ew::spliceSibling(Draft &host, Draft &guest) {
  SmallVector<int> places(guest.getNumAxes(), kUnmapped);
  return copyBody(host, guest, places, /*stretch=*/{},
                  llvm::map_to_vector(guest.outputs,
                                      std::mem_fn(&Draft::Output::replaces)));
}
