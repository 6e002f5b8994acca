//===- RecomputeInTiles.cpp - Values that two groups need -----------------===//
//
// A per-edge value that one group computes and another reads must be stored for
// all edges, unless the reader gets a copy of the stages that compute it. It
// does if that at most doubles its work, and
//
// 1. the stages hold no matmul and read nothing that is stored, as with a basis
//    of distances that every layer reads; or
// 2. they spare several tensors, as with the activations that a layer's
//    backward pass reads long after its forward pass.
//
// So one tensor is stored where a matmul's result passes to the next layer, or
// to the sum by the other end of the edges. With the least memory that is
// recomputed too, unless it takes a wider tensor to do so.
//
//===----------------------------------------------------------------------===//

#include "RecomputeInTiles.h"

#include "Dialect/Sweep/Transforms/Fusion/FusionAnalysis.h"
#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::sweep;

/// Returns the operations of `stages` for each edge, with their contractions.
static double countStageWork(ArrayRef<GenericOp> stages) {
  double total = 0;
  for (GenericOp op : stages) {
    SmallVector<double> extents =
        llvm::map_to_vector(op.getExtents(), [](Value own) {
          return static_cast<double>(getConstantIntValue(own).value_or(1));
        });
    if (!op.getGraph())
      extents.front() = 1;
    Work work = countWork(op, extents);
    total += op.getGraph() ? work.perEdge : work.perRow;
  }
  return total;
}

static int64_t countRowBytes(ArrayRef<Value> tensors) {
  int64_t bytes = 0;
  for (Value tensor : tensors)
    bytes += getRowBytes(tensor).value_or(0);
  return bytes;
}

/// Returns the wide tensors that `op` reads edge by edge from other sweeps.
static SmallVector<Value> getWideInputs(GenericOp op) {
  SmallVector<Value> wide;
  for (OpOperand &input : op.getInputsMutable())
    if (OpResult result = findProducer(input.get());
        result && isReadPerEdge(op, input) && isWide(result))
      wide.push_back(result);
  return wide;
}

namespace {
/// The stages of one group that it takes to compute some of its values again.
struct Slice {
  SmallVector<GenericOp> stages;
  /// The wide tensors that must then be stored in their place.
  SetVector<Value> stored;
};

class Recomputation {
public:
  Recomputation(TileGroups &groups, bool leastMemory)
      : groups(groups), leastMemory(leastMemory) {}

  void recomputeFor(TileGroup &consumer);

private:
  bool canCopy(Operation *op, TileGroup *producer) const;
  Slice findSlice(ArrayRef<Value> values) const;
  bool isWorthwhile(const Slice &slice, ArrayRef<Value> values,
                    double ownWork) const;
  void copy(const Slice &slice, TileGroup &consumer);

  TileGroups &groups;
  bool leastMemory;
  /// Copying these in turn would make the program grow with its length squared.
  DenseSet<Operation *> copies;
};
} // namespace

bool Recomputation::canCopy(Operation *op, TileGroup *producer) const {
  Traversal traversal = getRequiredTraversal(cast<GenericOp>(op));
  return groups.find(op) == producer && !copies.contains(op) &&
         (traversal == Traversal::Dense || traversal == Traversal::Edges);
}

Slice Recomputation::findSlice(ArrayRef<Value> values) const {
  TileGroup *producer = groups.find(values.front().getDefiningOp());
  SetVector<Operation *> ops;
  for (Value value : values)
    ops.insert(value.getDefiningOp());
  Slice slice;
  for (size_t next = 0; next < ops.size(); ++next) {
    auto op = cast<GenericOp>(ops[next]);
    for (Value input : op.getInputs())
      if (OpResult result = findProducer(input);
          result && canCopy(result.getOwner(), producer))
        ops.insert(result.getOwner());
    for (Value input : getWideInputs(op))
      if (!ops.contains(input.getDefiningOp()))
        slice.stored.insert(input);
    slice.stages.push_back(op);
  }
  llvm::sort(slice.stages, [](GenericOp left, GenericOp right) {
    return left->isBeforeInBlock(right);
  });
  return slice;
}

bool Recomputation::isWorthwhile(const Slice &slice, ArrayRef<Value> values,
                                 double ownWork) const {
  int64_t spared =
      countRowBytes(values) - countRowBytes(slice.stored.getArrayRef());
  if (leastMemory)
    return spared >= 0;
  bool isCheap =
      slice.stored.empty() && llvm::none_of(slice.stages, hasLargeContraction);
  return (isCheap || (values.size() > 1 && spared > 0)) &&
         countStageWork(slice.stages) <= ownWork;
}

void Recomputation::copy(const Slice &slice, TileGroup &consumer) {
  IRMapping mapping;
  auto remapInputs = [&](GenericOp op) {
    OpBuilder builder(op);
    for (OpOperand &input : op.getInputsMutable()) {
      Value copied = mapping.lookupOrNull(Value(findProducer(input.get())));
      if (!copied)
        continue;
      if (auto view = skipCasts(input.get()).getDefiningOp<ReshapeOp>())
        copied = ReshapeOp::create(builder, view.getLoc(), view.getType(),
                                   copied, view.getExtents());
      input.set(copied);
    }
  };

  SmallVector<GenericOp> added;
  for (GenericOp op : slice.stages) {
    OpBuilder builder(op->getNextNode());
    auto copied = cast<GenericOp>(builder.clone(*op));
    remapInputs(copied);
    mapping.map(op.getResults(), copied.getResults());
    added.push_back(copied);
  }
  SmallVector<GenericOp> readers = consumer.stages;
  // If the copies stay unread, they are erased with what else is.
  if (failed(groups.addStages(consumer, added)))
    return;
  copies.insert_range(added);
  llvm::for_each(readers, remapInputs);
}

void Recomputation::recomputeFor(TileGroup &consumer) {
  llvm::MapVector<TileGroup *, SetVector<Value>> valuesOfProducer;
  for (GenericOp op : consumer.stages)
    for (Value input : getWideInputs(op))
      if (TileGroup *producer = groups.find(input.getDefiningOp());
          producer && producer != &consumer &&
          canCopy(input.getDefiningOp(), producer))
        valuesOfProducer[producer].insert(input);

  double ownWork = countStageWork(consumer.stages);
  for (const SetVector<Value> &values :
       llvm::make_second_range(valuesOfProducer))
    if (Slice slice = findSlice(values.getArrayRef());
        isWorthwhile(slice, values.getArrayRef(), ownWork))
      copy(slice, consumer);
}

void sweep::recomputeInTiles(TileGroups &groups, bool leastMemory) {
  Recomputation recomputation(groups, leastMemory);
  for (TileGroup &group : groups.getGroups())
    if (leastMemory || llvm::any_of(group.stages, hasLargeContraction))
      recomputation.recomputeFor(group);
  groups.eraseUnread();
}
