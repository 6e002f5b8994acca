//===- TileGroups.cpp - Sweeps that can share their tiles -----------------===//

#include "TileGroups.h"

#include "Dialect/Sweep/Transforms/Fusion/FusionAnalysis.h"
#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"

using namespace mlir;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// One group
//===----------------------------------------------------------------------===//

LogicalResult TileGroup::joinEnds(const TileGroup &other) {
  if (groupedEnd && other.groupedEnd &&
      (!(groupedEnd == other.groupedEnd) || isByType != other.isByType))
    return failure();
  isByType |= other.isByType;
  groupedEnd = groupedEnd ? groupedEnd : other.groupedEnd;
  for (Edges::End end : other.ends)
    if (llvm::none_of(
            ends, [&](Edges::End own) { return own.indices == end.indices; }))
      ends.push_back(end);
  return success(ends.size() <= 2);
}

Edges TileGroup::getEdges(ImplicitLocOpBuilder &builder) const {
  if (ends.empty()) {
    GenericOp first = stages.front();
    return {.count = first.getGraph()
                         ? Edges::of(first.getGraph())->buildCount(builder)
                         : first.getExtents().front()};
  }
  Edges::End destination = groupedEnd ? groupedEnd : ends.back();
  if (ends.size() == 1)
    return {.destination = destination};
  return {ends[ends[0].indices == destination.indices], destination};
}

static TileGroup createGroup(GenericOp op) {
  TileGroup group = {{op}};
  if (std::optional<Edges> edges = Edges::of(op.getGraph())) {
    for (Edges::End end : {edges->source, edges->destination})
      if (end)
        (void)group.joinEnds({{}, {end}});
    group.isByType = isMatmulByType(op);
    if (isGrouped(op) || group.isByType)
      group.groupedEnd = edges->destination;
  }
  return group;
}

//===----------------------------------------------------------------------===//
// What can be a stage
//===----------------------------------------------------------------------===//

bool sweep::isReadPerEdge(GenericOp op, OpOperand &input) {
  Access access(op.getAccess(input));
  return op.getGraph() ? isPerEdge(access.domain) : access.getAxisSet()[0];
}

/// Returns whether each row of the dense `op` is computed from the same row of
/// its inputs, and those rows are edges.
static bool goesByEdges(GenericOp op, const EdgeRows &edgeRows) {
  return edgeRows.contains(op.getResult(0)) &&
         llvm::all_of(op.getArrays(), [&](OpOperand &array) {
           Access access(op.getAccess(array));
           return access.getAxisSet()[0]
                      ? access.axes[0] == 0 && !access.stretch[0]
                      : op.isDpsInput(&array);
         });
}

static bool canBeStage(GenericOp op, const EdgeRows &edgeRows) {
  if (!isFusable(op) || op.getPlace() != ew::kHost)
    return false;
  // The size of a tile follows from the bytes of its rows.
  if (!llvm::all_of(llvm::seq(op.getNumAxes()), [&](unsigned axis) {
        return (axis == 0 && !op.getGraph()) ||
               getConstantIntValue(op.getExtents()[axis]) > 0;
      }))
    return false;
  for (OpOperand &array : op.getArrays()) {
    if (isReadPerEdge(op, array) && !getRowBytes(array.get()))
      return false;
    // A tile has slots of its own, so the others must be undone.
    if (op.getDomain(array) == Domain::Slot &&
        (op.isDpsInit(&array) || !array.get().getDefiningOp<GenericOp>() ||
         array.get().getDefiningOp()->getNumResults() != 1))
      return false;
  }

  std::optional<Edges> edges = Edges::of(op.getGraph());
  if (!edges)
    return goesByEdges(op, edgeRows) && !isStatic(op.getResult(0));
  auto isOnEdges = [&](Value tensor) { return edgeRows.contains(tensor); };
  return (edges->source || edges->destination ||
          llvm::any_of(op.getInputs(), isOnEdges) ||
          llvm::any_of(op.getResults(), isOnEdges)) &&
         !isStatic(op.getResult(0));
}

/// Returns whether a tile of the stage `op` needs no more of the stage that
/// gives `input` than the same tile.
static bool staysInTile(GenericOp op, OpOperand &input) {
  OpResult result = findProducer(input.get());
  if (!result || !keepsRows(input.get(), result))
    return false;
  auto producer = cast<GenericOp>(result.getOwner());
  OpOperand &output = *producer.getTiedOpOperand(result);
  if (isReadPerEdge(producer, output))
    return isReadPerEdge(op, input);
  if (producer.getDomain(output) != Domain::Destination || !op.getGraph())
    return false;
  Edges edges = *Edges::of(op.getGraph());
  Value indices = Edges::of(producer.getGraph())->destination.indices;
  Domain domain = op.getDomain(input);
  return (domain == Domain::Source && edges.source.indices == indices) ||
         (domain == Domain::Destination &&
          edges.destination.indices == indices);
}

//===----------------------------------------------------------------------===//
// Merging
//===----------------------------------------------------------------------===//

DenseMap<Operation *, SmallVector<Operation *>>
sweep::findPredecessors(Block &block) {
  DenseMap<Operation *, SmallVector<Operation *>> predecessors;
  Operation *lastEffect = nullptr;
  for (Operation &op : block) {
    SetVector<Operation *> own;
    if (lastEffect)
      own.insert(lastEffect);
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getBlock() == &block)
          own.insert(source);
    });
    predecessors[&op] = llvm::to_vector(own);
    if (!isMemoryEffectFree(&op))
      lastEffect = &op;
  }
  return predecessors;
}

TileGroups::TileGroups(Block &block, const EdgeRows &edgeRows) : block(block) {
  for (auto op : block.getOps<GenericOp>())
    if (canBeStage(op, edgeRows))
      groupOfStage[op] = &groups.emplace_back(createGroup(op));
}

bool TileGroups::hasBarrier(const TileGroup &group) const {
  DenseSet<Operation *> members(group.stages.begin(), group.stages.end());
  // All that the group needs from outside must not need the group.
  SetVector<Operation *> needed;
  for (GenericOp stage : group.stages) {
    DenseSet<Operation *> inside;
    for (OpOperand &input : stage.getInputsMutable()) {
      OpResult result = findProducer(input.get());
      if (!result || !members.contains(result.getOwner()))
        continue;
      if (!staysInTile(stage, input))
        return true;
      inside.insert(input.get().getDefiningOp());
    }
    for (Operation *predecessor : predecessors.at(stage))
      if (!inside.contains(predecessor))
        needed.insert(predecessor);
  }

  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next];
    if (members.contains(op))
      return true;
    TileGroup *other = find(op);
    if (other && other->stages.front() == op)
      needed.insert_range(other->stages);
    else if (other)
      needed.insert(other->stages.front());
    needed.insert_range(predecessors.at(op));
  }
  return false;
}

static void sortStages(TileGroup &group) {
  llvm::sort(group.stages, [](GenericOp left, GenericOp right) {
    return left->isBeforeInBlock(right);
  });
}

void TileGroups::tryMerging(ArrayRef<Operation *> stages) {
  SetVector<TileGroup *> parts;
  for (Operation *stage : stages)
    parts.insert(find(stage));
  if (parts.size() < 2)
    return;
  TileGroup merged;
  for (TileGroup *part : parts) {
    if (failed(merged.joinEnds(*part)))
      return;
    llvm::append_range(merged.stages, part->stages);
  }
  if (hasBarrier(merged))
    return;

  sortStages(merged);
  for (TileGroup *part : parts)
    part->stages.clear();
  for (GenericOp stage : merged.stages)
    groupOfStage[stage] = parts.front();
  *parts.front() = std::move(merged);
}

std::pair<SmallVector<Operation *>, bool>
TileGroups::findReaders(Value result) const {
  SetVector<Operation *> all = getReaders(result);
  SmallVector<Operation *> stages =
      llvm::filter_to_vector(all, [&](Operation *op) { return find(op); });
  llvm::sort(stages, std::mem_fn(&Operation::isBeforeInBlock));
  bool areAll = stages.size() == all.size();
  return {std::move(stages), areAll};
}

void TileGroups::merge() {
  SmallVector<OpResult> wide, narrow;
  for (TileGroup &group : groups)
    for (GenericOp op = group.stages.front(); OpResult result : op.getResults())
      if (isReadPerEdge(op, *op.getTiedOpOperand(result)))
        (isWide(result) ? wide : narrow).push_back(result);
  if (wide.empty())
    return;
  predecessors = findPredecessors(block);

  // A merge can rule out others, so those come first that spare a tensor: that
  // of a value with one reader, and then that of a value with several.
  for (bool allowsSeveral : {false, true}) {
    for (OpResult result : wide) {
      auto [stages, areAll] = findReaders(result);
      stages.insert(stages.begin(), result.getOwner());
      if (areAll && (allowsSeveral || stages.size() == 2))
        tryMerging(stages);
    }
  }
  // Any other lets a reader find in the cache what is stored all the same.
  for (OpResult result : llvm::concat<OpResult>(wide, narrow))
    for (Operation *reader : findReaders(result).first)
      tryMerging({result.getOwner(), reader});
  groups.remove_if([](const TileGroup &group) { return group.stages.empty(); });
}

LogicalResult TileGroups::addStages(TileGroup &group,
                                    ArrayRef<GenericOp> stages) {
  TileGroup grown = group;
  for (GenericOp stage : stages)
    if (failed(grown.joinEnds(createGroup(stage))))
      return failure();
  llvm::append_range(grown.stages, stages);
  sortStages(group = std::move(grown));
  for (GenericOp stage : stages)
    groupOfStage[stage] = &group;
  return success();
}

void TileGroups::eraseUnread() {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (!op.use_empty() || (!isView(&op) && !isa<GenericOp>(op)) ||
        !isMemoryEffectFree(&op))
      continue;
    if (TileGroup *group = find(&op))
      llvm::erase(group->stages, cast<GenericOp>(op));
    groupOfStage.erase(&op);
    op.erase();
  }
  groups.remove_if([](const TileGroup &group) { return group.stages.empty(); });
}
