//===- Rematerialize.cpp - Recomputing a value where it is read -----------===//
//
// A per-edge value is recomputed however many sweeps read it, unless
// `Storage.h` has decided otherwise. A value for each node is recomputed only
// if that repeats no work. A large contraction is never recomputed, nor are its
// factors: it stays a dense sweep, which both back ends compute as a matmul.
//
//===----------------------------------------------------------------------===//

#include "FusionRules.h"
#include "FusionUtils.h"
#include "StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Bounds the time and the stack that compiling one sweep takes.
constexpr size_t kMaxBodySize = 1000;

/// Static per-edge values up to this size are stored rather than recomputed.
constexpr int64_t kMaxStoredRowBytes = 16;

/// Returns whether `op` only copies, converts or makes constants.
static bool isTrivial(GenericOp op) {
  return !op.getGraph() && llvm::all_of(*op.getBody(), [](Operation &nested) {
    return isa<arith::ConstantOp, arith::ExtFOp, arith::ExtSIOp, YieldOp>(
        nested);
  });
}

bool ew::isCastOfArgument(GenericOp op) {
  constexpr size_t kMaxCastOps = 24;
  return !op.getGraph() && op.getInputs().size() == 1 &&
         !findProducer(op.getInputs()[0]) &&
         getElementTypeOrSelf(op.getInputs()[0]) !=
             getElementTypeOrSelf(op.getResult(0)) &&
         op.getBody()->getOperations().size() <= kMaxCastOps &&
         llvm::all_of(*op.getBody(), [](Operation &nested) {
           return isa<arith::ArithDialect>(nested.getDialect()) ||
                  isa<math::AbsFOp, YieldOp>(nested);
         });
}

static bool transposes(GenericOp op) {
  return llvm::any_of(op.getInputsMutable(), [&](OpOperand &input) {
    return !Access(op.getAccess(input)).isAscending();
  });
}

bool ew::hasRowPerEdge(Value tensor) {
  SetVector<Value> reached;
  reached.insert(tensor);
  for (size_t next = 0; next < reached.size(); ++next) {
    // Slices and concatenations are stored, but their readers are on edges too.
    if (Operation *slice = skipCasts(reached[next]).getDefiningOp();
        isa_and_nonnull<tensor::ExtractSliceOp, tensor::InsertSliceOp>(slice))
      reached.insert_range(slice->getOperands().take_front(
          isa<tensor::InsertSliceOp>(slice) ? 2 : 1));
    OpResult result = findProducer(reached[next]);
    if (!result)
      continue;
    auto op = cast<GenericOp>(result.getOwner());
    Access output(op.getAccess(*op.getTiedOpOperand(result)));
    if (output.domain == Domain::Edge && op.getGraph().getDefiningOp<GraphOp>())
      return true;
    if (op.getGraph() || output.axes.empty())
      continue;
    for (OpOperand &input : op.getInputsMutable()) {
      Access access(op.getAccess(input));
      if (!access.axes.empty() && access.axes[0] == output.axes[0])
        reached.insert(input.get());
    }
  }
  return false;
}

/// Returns whether computing a dense `result` inside `op`, which reads it by
/// `access`, computes no element twice.
static bool repeatsNoWork(OpResult result, GenericOp op, const Access &access) {
  bool isOncePerRow = op.getGraph() ? access.domain == Domain::Edge : true;
  BodyAnalysis analysis(op);
  return isOncePerRow && result.getOwner()->getBlock() == op->getBlock() &&
         result.getOwner()->getNumResults() == 1 &&
         getReaders(result).size() == 1 &&
         (analysis.getFreeAxes() & ~access.getAxisSet()).none();
}

static bool hasFolds(GenericOp op) {
  return !op.getBody()->getOps<FoldOp>().empty();
}

/// Returns whether `op` is a large contraction with elementwise work after it.
/// Nothing may give it a graph, or another kind of fold.
static bool isMatmul(GenericOp op) {
  return !op.getGraph() && hasLargeContraction(op);
}

static bool isWorthInlining(OpResult result, GenericOp op, OpOperand &input) {
  auto producer = cast<GenericOp>(result.getOwner());
  Access access(op.getAccess(input));
  bool isAtNodes =
      access.domain == Domain::Source || access.domain == Domain::Destination;
  // Each edge would collect its node's row element by element.
  if (isAtNodes && transposes(producer))
    return false;
  if (isTrivial(producer))
    return true;
  if (isStored(producer) || hasLargeContraction(producer) ||
      feedsLargeContraction(op, input) ||
      (isMatmul(op) && (producer.getGraph() || hasFolds(producer))))
    return false;
  std::optional<Edges> edges = Edges::of(op.getGraph());
  bool isPerEdge =
      hasRowPerEdge(result) ||
      (access.domain == Domain::Edge && (edges->source || edges->destination));
  if (isStatic(result) && !isStatic(op.getResult(0)))
    if (!isPerEdge ||
        getRowBytes(result).value_or(INT64_MAX) <= kMaxStoredRowBytes)
      return false;
  if (isAtNodes && isCastOfArgument(producer))
    return true;
  if (isPerEdge)
    return !op.getGraph() || access.domain == Domain::Edge;
  return !producer.getGraph() && repeatsNoWork(result, op, access);
}

/// Copies the producer of an input of `host` into it, if the two fit together,
/// and builds that in place of `op`.
static GenericOp tryInlining(GenericOp op, Draft &host, unsigned input) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value view = host.inputs[input].tensor;
  OpResult result = findProducer(view);
  auto producer = cast<GenericOp>(result.getOwner());

  Draft guest(producer);
  if (guest.place != host.place) {
    // Only to spare a per-edge tensor, or a copy, is an op that has no place
    // tied to another's.
    bool isPerEdge = hasRowPerEdge(result);
    if (guest.place ? host.place || !isPerEdge
                    : !isPerEdge && !isTrivial(producer))
      return nullptr;
    host.place = host.place ? host.place : guest.place;
  }
  guest.outputs = {guest.outputs[result.getResultNumber()]};
  std::optional<Edges> theirs = guest.edges;
  if (host.body->getOperations().size() + guest.body->getOperations().size() >
          kMaxBodySize ||
      (theirs && getRequiredTraversal(producer) != Traversal::Edges))
    return nullptr;

  // A dense reader of per-edge values becomes a sweep over their edges.
  if (!host.edges && !isTrivial(producer) && hasRowPerEdge(result) &&
      !isMatmul(op) && !isMatmul(producer)) {
    ArrayRef<int> axes = host.inputs[input].access.axes;
    if (axes.empty() || axes[0] == kUnit ||
        failed(promote(host, axes[0], Domain::Edge,
                       {.count = host.extents[axes[0]]})))
      return nullptr;
  }

  Domain domain = host.inputs[input].access.domain;
  if (domain != Domain::Uniform && !keepsRows(builder, view, result))
    return nullptr;
  if (theirs ? failed(shareEdges(host, guest, /*mayReverse=*/true))
             : domain != Domain::Uniform &&
                   failed(promote(guest, guest.outputs[0].access.axes[0],
                                  domain, *host.edges)))
    return nullptr;
  if (failed(spliceProducer(builder, host, input, guest, 0)))
    return nullptr;

  if (theirs && !impliesBounds(*host.edges, *theirs))
    keepCheck(builder, producer, host);
  return replaceWithDraft(op, host);
}

GenericOp ew::inlineProducer(GenericOp op) {
  // The latest producer first: by the time an earlier one is inlined, all that
  // read it are, so it is copied once.
  SmallVector<std::pair<Operation *, OpOperand *>> candidates;
  for (OpOperand &input : op.getInputsMutable())
    if (OpResult result = findProducer(input.get());
        result && isFusable(cast<GenericOp>(result.getOwner())))
      candidates.emplace_back(result.getOwner(), &input);
  llvm::sort(candidates, [](const auto &left, const auto &right) {
    Operation *other =
        right.first->getBlock()->findAncestorOpInBlock(*left.first);
    return other && right.first->isBeforeInBlock(other);
  });
  for (auto [producer, input] : candidates) {
    if (!isWorthInlining(findProducer(input->get()), op, *input))
      continue;
    Draft host(op);
    Value argument = host.read(input->get(), Access(op.getAccess(*input)));
    if (GenericOp fused =
            tryInlining(op, host, cast<BlockArgument>(argument).getArgNumber()))
      return fused;
  }
  return nullptr;
}

GenericOp ew::joinContraction(GenericOp op) {
  std::optional<Edges> edges = Edges::of(op.getGraph());
  if ((edges && (edges->source || edges->destination ||
                 getRequiredTraversal(op) != Traversal::Edges)) ||
      (hasFolds(op) && !isMatmul(op)))
    return nullptr;

  for (unsigned input : llvm::seq<unsigned>(Draft(op).inputs.size())) {
    Draft host(op);
    if (edges && failed(demote(host)))
      return nullptr;
    const auto &[tensor, access] = host.inputs[input];
    auto producer = tensor.getDefiningOp<GenericOp>();
    if (!producer || !isFusable(producer) || !isMatmul(producer) ||
        producer->getBlock() != op->getBlock() ||
        producer.getNumResults() != 1 || getReaders(tensor).size() != 1 ||
        isStatic(tensor) != isStatic(op.getResult(0)) ||
        access.getAxisSet() != host.getFreeAxes() || access.stretch.any() ||
        !access.isAscending() ||
        llvm::count_if(host.inputs, [&](const Draft::Input &other) {
          return findProducer(other.tensor) == tensor;
        }) != 1)
      continue;
    if (GenericOp joined = tryInlining(op, host, input))
      return joined;
  }
  return nullptr;
}
