//===- ShardingAnalysis.cpp - Which tensors are split between the ranks ---===//

#include "ShardingAnalysis.h"

#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/Runtime.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::sweep;

InFlightDiagnostic sweep::emitNotShardable(Operation *op) {
  return emitError(op->getLoc(), "cannot shard this: ");
}

static int64_t getRank(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getRank() : 0;
}

unsigned ShardingAnalysis::getNode(Key key, int64_t axis) {
  unsigned node = nodes.try_emplace({key, axis}, nodes.size()).first->second;
  classes.grow(nodes.size());
  return node;
}

int32_t ShardingAnalysis::get(Key key, int64_t axis) const {
  auto node = nodes.find({key, axis});
  return node == nodes.end()
             ? EW_WHOLE
             : splitOfClass.lookup(classes.findLeader(node->second));
}

void ShardingAnalysis::copy(Value old, Value replacement) {
  unsigned node = getNode(old);
  nodes[{replacement, 0}] = node;
  classes.grow(nodes.size());
}

Value ShardingAnalysis::getOwner(int32_t split) const {
  return split < EW_BY_EDGE ? Value() : owners[split - EW_BY_EDGE];
}

void ShardingAnalysis::tie(Value one, Value other) {
  for (int64_t axis : llvm::seq(getRank(one)))
    classes.join(getNode(one, axis), getNode(other, axis));
}

void ShardingAnalysis::tieSweep(GenericOp op) {
  std::optional<Edges> edges = Edges::of(op.getGraph());
  for (OpOperand &array : op.getArrays()) {
    Value tensor =
        op.isDpsInit(&array) ? op.getTiedOpResult(&array) : array.get();
    Access access(op.getAccess(array));
    for (auto [own, axis] : llvm::enumerate(access.axes))
      if (axis != kUnit)
        classes.join(
            getNode(tensor, static_cast<int64_t>(own + access.getNumRowAxes())),
            getNode(op.getOperation(), axis));
    if (access.domain == Domain::Edge && edges && !edges->count)
      classes.join(
          getNode(tensor),
          getNode(
              (edges->source ? edges->source : edges->destination).indices));
    else if (access.domain != Domain::Uniform)
      nodeAxes.push_back(getNode(tensor));
  }
}

/// Whether a view keeps the rows is checked when it is rewritten.
void ShardingAnalysis::tieOperands(Operation *op) {
  auto tieRows = [&](Value one, Value other) {
    if (getRank(one) && getRank(other))
      classes.join(getNode(one), getNode(other));
  };
  if (auto sweep = dyn_cast<GenericOp>(op)) {
    tieSweep(sweep);
  } else if (auto graph = dyn_cast<GraphOp>(op);
             graph && graph.getSrc() && graph.getDst()) {
    tieRows(graph.getSrc(), graph.getDst());
  } else if (isa<ReshapeOp, tensor::ExtractSliceOp>(op)) {
    tieRows(op->getOperand(0), op->getResult(0));
  } else if (isa<tensor::CastOp>(op)) {
    tie(op->getOperand(0), op->getResult(0));
  } else if (auto insertion = dyn_cast<tensor::InsertSliceOp>(op)) {
    tieRows(insertion.getSource(), insertion.getDest());
    tie(insertion.getDest(), insertion);
  } else if (ew::isControlFlow(op)) {
    for (const auto &[receivers, senders] : ew::getCarriedValues(op)) {
      for (Value receiver : receivers)
        tie(receivers.front(), receiver);
      for (OpOperand *sender : senders)
        tie(receivers.front(), sender->get());
      if (Value init = ew::findLoopInit(receivers.front()))
        tie(receivers.front(), init);
    }
  }
}

/// Only the reductions into the owner keep their order, so it should be the
/// destination of the main one: the first that is in a loop and has features.
static std::pair<bool, bool> getImportance(GenericOp op) {
  return {op->getParentOfType<LoopLikeOpInterface>() != nullptr,
          op.getNumAxes() > 0};
}

void ShardingAnalysis::classify(func::FuncOp function) {
  for (unsigned node : nodeAxes)
    splitOfClass[classes.findLeader(node)] = EW_BY_NODE;

  DenseMap<int32_t, GenericOp> deciders;
  function.walk([&](GenericOp op) {
    std::optional<Edges> edges = Edges::of(op.getGraph());
    if (!edges || edges->count)
      return;
    Value indices =
        (edges->destination ? edges->destination : edges->source).indices;
    auto [known, isNew] = splitOfClass.try_emplace(
        classes.findLeader(getNode(indices)), EW_BY_EDGE + getNumEdgeSets());
    if (isNew)
      owners.emplace_back();
    auto argument = dyn_cast<BlockArgument>(indices);
    if (known->second == EW_BY_NODE ||
        getRequiredTraversal(op) != Traversal::Grouped || !argument ||
        argument.getOwner() != &function.front())
      return;
    GenericOp &decider = deciders[known->second];
    if (!decider || getImportance(op) > getImportance(decider)) {
      decider = op;
      owners[known->second - EW_BY_EDGE] = indices;
    }
  });
}

LogicalResult ShardingAnalysis::verify(Operation *op) const {
  if (isa<ewrt::CollectiveOp, ewrt::HaloOp, ewrt::NodeCountOp, ewrt::NodeListOp,
          ewrt::ParallelDoOp, ewrt::WorldOp>(op))
    return emitNotShardable(op)
           << "the program already divides its work between ranks or places";
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    for (int64_t axis :
         llvm::seq<int64_t>(1, std::max<int64_t>(getRank(value), 1)))
      if (get(value, axis) != EW_WHOLE)
        return emitNotShardable(op)
               << "axis " << axis << " of " << value.getType()
               << " counts nodes or edges, but only axis 0 can be split";
  return success();
}

FailureOr<ShardingAnalysis> ShardingAnalysis::analyze(func::FuncOp function) {
  ShardingAnalysis analysis;
  function.walk([&](Operation *op) { analysis.tieOperands(op); });
  analysis.classify(function);
  if (function
          .walk(
              [&](Operation *op) -> WalkResult { return analysis.verify(op); })
          .wasInterrupted())
    return failure();
  return analysis;
}
