//===- Shard.cpp - Rewrites a function for one of several ranks -----------===//
//
// One walk from the top gives each op its rank's rows. Three things need other
// ranks: reading rows at an end of the edges that the rank does not own,
// reducing into such an end, and folding along rows that are split.
//
//===----------------------------------------------------------------------===//

#include "ExchangeCut.h"
#include "RankSignature.h"

#include "Dialect/Sweep/Transforms/LooseBounds.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"
#include "edgewise/Runtime/Runtime.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ew {
#define GEN_PASS_DEF_SHARDSWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Combines the `partial` results of all ranks in their order, so that every
/// rank gets the same bits.
static Value buildAllReduce(ImplicitLocOpBuilder &b, Value partial,
                            AtomicRMWKind kind) {
  SmallVector<Value> shape = buildShape(b, partial);
  Draft draft(b.getLoc(), shape);
  Access access = Access::getIdentity(Domain::Uniform, draft.getNumAxes()),
         output = access;
  access.axes.insert(access.axes.begin(), draft.getNumAxes());
  shape.insert(shape.begin(), ConstantIndexOp::create(b, 1));
  Value all =
      buildCollective(b, buildReshape(b, partial, shape), /*rows=*/nullptr,
                      /*group=*/{}, getElementTypeOrSelf(partial));
  draft.extents.push_back(buildExtent(b, all, 0));
  return draft.yield(b,
                     FoldOp::create(draft.b, kind, draft.read(all, access),
                                    access.axes[0], /*tree=*/false),
                     output);
}

namespace {
class Sharder {
public:
  Sharder(func::FuncOp function, Splits &splits);

  LogicalResult rewrite(Operation *op);
  void finish(int64_t numRanks) { share.finish(numRanks); }

private:
  /// An end of a graph, as this rank has it.
  struct End {
    Edges::End whole;
    /// Null if the end is owned.
    Value halo;
    Edges::End own;
  };

  End localize(ImplicitLocOpBuilder &b, Edges::End end, StringRef name);
  Value buildVisible(Value rows, const End &end);
  Value buildReturn(ImplicitLocOpBuilder &b, Value partial, const End &end,
                    AtomicRMWKind kind);
  Value buildMove(ImplicitLocOpBuilder &b, Value rows, const End &end,
                  bool isShared);
  void renumberIota(ImplicitLocOpBuilder &b, Draft &draft, unsigned input,
                    int32_t split);
  void replace(ImplicitLocOpBuilder &b, Value old, Value replacement);

  LogicalResult rewriteDense(GenericOp op);
  LogicalResult rewriteOverEdges(GenericOp op);
  LogicalResult rewriteRows(Operation *op, int32_t split);
  LogicalResult rewriteSlice(OffsetSizeAndStrideOpInterface op, int32_t split);

  Splits &splits;
  /// The rows that each view's operand has in all, from before any is split.
  DenseMap<Operation *, Value> wholeRows;
  /// For each array of indices.
  DenseMap<Value, DenseSet<Value>> recomputed;
  DenseMap<Value, std::array<End, 2>> graphs;
  DenseMap<Value, StringRef> names;
  /// What each rewritten tensor has replaced.
  DenseMap<Value, Value> originals;
  DenseMap<std::pair<Value, Value>, Value> visibleRows;
  Share share;

  func::FuncOp survey(func::FuncOp function);
};
} // namespace

Sharder::Sharder(func::FuncOp function, Splits &splits)
    : splits(splits), share(survey(function), splits) {}

/// Notes what only the function for one process shows.
func::FuncOp Sharder::survey(func::FuncOp function) {
  llvm::MapVector<Value, SmallVector<Value>> gathered;
  function.walk([&](Operation *op) {
    if (auto sweep = dyn_cast<GenericOp>(op);
        sweep && Edges::of(sweep.getGraph())) {
      Edges edges = *Edges::of(sweep.getGraph());
      for (OpOperand &input : sweep.getInputsMutable())
        if (Domain domain = sweep.getDomain(input);
            domain == Domain::Source || domain == Domain::Destination)
          gathered[(domain == Domain::Source ? edges.source : edges.destination)
                       .indices]
              .push_back(input.get());
    } else if (isa<ReshapeOp, OffsetSizeAndStrideOpInterface>(op) &&
               splits.get(op->getResult(0)) != EW_WHOLE) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      // An op holds it, so that it follows each replacement.
      Value rows =
          buildExtent(b, op->getOperand(isa<tensor::InsertSliceOp>(op)), 0);
      wholeRows[op] = AddIOp::create(b, rows, ConstantIndexOp::create(b, 0));
    }
  });
  for (auto &[indices, values] : gathered)
    recomputed[indices] = findRecomputedValues(values, splits);
  return function;
}

void Sharder::replace(ImplicitLocOpBuilder &b, Value old, Value replacement) {
  if (splits.get(old) != EW_WHOLE)
    old.setType(withAnyRows(old.getType()));
  splits.copy(old, replacement);
  if (replacement.getType() != old.getType()) {
    replacement = tensor::CastOp::create(b, old.getType(), replacement);
    splits.copy(old, replacement);
  }
  originals[skipCasts(replacement)] = old;
  old.replaceAllUsesWith(replacement);
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

Sharder::End Sharder::localize(ImplicitLocOpBuilder &b, Edges::End end,
                               StringRef name) {
  if (!end)
    return {};
  int32_t split = splits.get(end.indices);
  bool isOwned = end.indices == splits.getOwner(split);
  // Both directions of a graph must share their halos, whose errors name one.
  name = names.try_emplace(end.indices, name).first->second;
  Value halo = ewrt::HaloOp::create(b, name, end.indices, share.getFirstNode(),
                                    share.getEndNode(),
                                    share.getEdgeNumbers(split), isOwned);
  ewrt::HaloCheckOp::create(b, halo, end.bound);
  Value rows = isOwned
                   ? share.buildRows(b, EW_BY_NODE, end.bound)
                   : ewrt::HaloCountOp::create(b, halo, /*is_shared=*/false);
  Value list = buildEmpty(b, buildExtent(b, end.indices, 0), b.getI32Type());
  list = ewrt::HaloListOp::create(b, list.getType(), halo, /*is_shared=*/false,
                                  list)
             .getResult();
  return {end, isOwned ? Value() : halo, {list, rows}};
}

Value Sharder::buildMove(ImplicitLocOpBuilder &b, Value rows, const End &end,
                         bool isShared) {
  rows = skipCasts(rows);
  SmallVector<Value> shape = buildShape(b, rows);
  shape[0] = ewrt::HaloCountOp::create(b, end.halo, isShared);
  Value output = buildEmpty(b, shape, getElementTypeOrSelf(rows));
  return ewrt::HaloMoveOp::create(
             b,
             getOriginLocation(b.getLoc(), isShared ? "return partial results"
                                                    : "exchange rows"),
             output.getType(), end.halo, isShared, rows, end.whole.bound,
             output)
      .getResult();
}

/// Moves `b` on, unless the result `value` is there already.
static void waitFor(OpBuilder &b, Value value) {
  Operation *holder =
      b.getBlock()->findAncestorOpInBlock(*value.getDefiningOp());
  if (holder && !holder->isBeforeInBlock(&*b.getInsertionPoint()))
    b.setInsertionPointAfterValue(value);
}

/// Builds it as early as it can be, so that a loop does not repeat it.
Value Sharder::buildVisible(Value rows, const End &end) {
  rows = skipCasts(rows);
  if (Value known = visibleRows.lookup({rows, end.halo}))
    return known;
  ImplicitLocOpBuilder b(rows.getLoc(), rows.getContext());
  b.setInsertionPointAfterValue(rows);
  waitFor(b, end.own.bound);
  auto buildOperand = [&](Value operand) {
    Value visible = buildVisible(operand, end);
    waitFor(b, visible);
    return visible;
  };

  Operation *op = rows.getDefiningOp();
  Value visible;
  if (!recomputed[originals.lookup_or(end.whole.indices, end.whole.indices)]
           .contains(originals.lookup_or(rows, rows))) {
    visible = buildMove(b, rows, end, /*isShared=*/false);
  } else if (auto view = dyn_cast<ReshapeOp>(op)) {
    SmallVector<Value> shape(view.getExtents());
    shape[0] = end.own.bound;
    visible = buildReshape(b, buildOperand(view.getSource()), shape);
  } else {
    Draft draft(cast<GenericOp>(op));
    draft.outputs[0].replaces = nullptr;
    draft.extents[draft.outputs[0].access.axes[0]] = end.own.bound;
    for (Draft::Input &input : draft.inputs)
      if (splits.get(input.tensor) != EW_WHOLE)
        input.tensor = buildOperand(input.tensor);
    visible = draft.build(b).getResult(0);
  }
  return visibleRows[{rows, end.halo}] = visible;
}

/// Each rank's partial row goes to its owner, who reduces them in rank order.
Value Sharder::buildReturn(ImplicitLocOpBuilder &b, Value partial,
                           const End &end, AtomicRMWKind kind) {
  Value shared = buildMove(b, partial, end, /*isShared=*/true);
  Value targets = buildEmpty(b, buildExtent(b, shared, 0), b.getI32Type());
  targets = ewrt::HaloListOp::create(b, targets.getType(), end.halo,
                                     /*is_shared=*/true, targets)
                .getResult();
  return buildReduce(
      b,
      {.destination = {targets,
                       share.buildRows(b, EW_BY_NODE, end.whole.bound)}},
      shared, kind);
}

LogicalResult Sharder::rewriteOverEdges(GenericOp op) {
  Value yielded = op.getYieldedValues().front();
  auto reduce = yielded.getDefiningOp<ReduceOp>();
  Domain output = op.getDomain(op.getArrays().back());
  if (!graphs.contains(op.getGraph()) || op.getNumResults() != 1 ||
      op.getBody()->getOperations().size() > 2 || output == Domain::Slot ||
      output == Domain::Uniform)
    return emitNotShardable(op) << "it is already fused";

  ImplicitLocOpBuilder b(op.getLoc(), op);
  PinScope pin(op, getAssignedPlace(op));
  auto [source, destination] = graphs.at(op.getGraph());
  Draft draft(op);
  draft.edges = {source.own, destination.own};
  for (Draft::Input &input : draft.inputs)
    if (const End &end =
            input.access.domain == Domain::Source ? source : destination;
        end.halo && input.access.domain != Domain::Edge)
      input.tensor = buildVisible(input.tensor, end);
  draft.outputs[0].replaces = nullptr;
  Value result = draft.build(b).getResult(0);
  if (output == Domain::Destination && destination.halo)
    result = buildReturn(b, result, destination,
                         reduce ? reduce.getKind() : AtomicRMWKind::addi);
  replace(b, op.getResult(0), result);
  return success();
}

//===----------------------------------------------------------------------===//
// Dense ops
//===----------------------------------------------------------------------===//

/// Makes an iota give each element's offset in the whole tensor.
void Sharder::renumberIota(ImplicitLocOpBuilder &b, Draft &draft,
                           unsigned input, int32_t split) {
  Draft::Input iota = draft.inputs[input];
  SmallVector<Value> shape = buildShape(b, iota.tensor);
  Value rowSize = ConstantIndexOp::create(b, 1);
  for (Value extent : ValueRange(shape).drop_front())
    rowSize = b.createOrFold<MulIOp>(rowSize, extent);
  auto toWord = [&](Value index) {
    return b.createOrFold<IndexCastOp>(b.getI64Type(), index);
  };

  ImplicitLocOpBuilder inner(b.getLoc(), b.getContext());
  inner.setInsertionPointToStart(draft.body.get());
  Value offset = draft.body->getArgument(input),
        shift = toWord(share.getFirstNode());
  if (split != EW_BY_NODE) {
    Access row(Domain::Uniform, iota.access.axes[0]);
    shift = SubIOp::create(
        inner, draft.read(share.getEdgeNumbers(split), row),
        draft.read(IotaOp::create(b, getTensorType(shape[0], b.getI64Type()),
                                  shape[0]),
                   row));
  }
  auto whole = AddIOp::create(inner, offset,
                              MulIOp::create(inner, shift, toWord(rowSize)));
  offset.replaceUsesWithIf(
      whole, [&](OpOperand &use) { return use.getOwner() != whole; });
  if (draft.outputs[0].value == offset)
    draft.outputs[0].value = whole;
}

LogicalResult Sharder::rewriteDense(GenericOp op) {
  auto axes = llvm::filter_to_vector(
      llvm::seq(static_cast<int>(op.getNumAxes())),
      [&](int axis) { return splits.get(op, axis) != EW_WHOLE; });
  if (axes.empty())
    return success();
  if (axes.size() > 1 || op.getNumResults() != 1)
    return emitNotShardable(op)
           << "it pairs each node or edge with every other";

  ImplicitLocOpBuilder b(op.getLoc(), op);
  PinScope pin(op, getAssignedPlace(op));
  int32_t split = splits.get(op, axes[0]);
  Draft draft(op);
  draft.extents[axes[0]] = share.buildRows(b, split, draft.extents[axes[0]]);
  for (unsigned input : llvm::seq<unsigned>(draft.inputs.size()))
    if (Value tensor = draft.inputs[input].tensor;
        tensor.getDefiningOp<IotaOp>() && splits.get(tensor) != EW_WHOLE)
      renumberIota(b, draft, input, split);

  std::optional<AtomicRMWKind> kind;
  if (draft.getFoldedAxes()[axes[0]]) {
    auto last = draft.outputs[0].value.getDefiningOp<FoldOp>();
    if (!last || llvm::any_of(draft.body->getOps<FoldOp>(), [&](FoldOp fold) {
          return fold.getKind() != last.getKind();
        }))
      return emitNotShardable(op) << "it is already fused";
    kind = last.getKind();
  }
  draft.outputs[0].replaces = nullptr;
  Value result = draft.build(b).getResult(0);
  replace(b, op.getResult(0), kind ? buildAllReduce(b, result, *kind) : result);
  return success();
}

LogicalResult Sharder::rewriteSlice(OffsetSizeAndStrideOpInterface op,
                                    int32_t split) {
  auto extraction = dyn_cast<tensor::ExtractSliceOp>(*op);
  auto insertion = dyn_cast<tensor::InsertSliceOp>(*op);
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets(),
                            sizes = op.getMixedSizes(),
                            strides = op.getMixedStrides();
  if (!isZeroInteger(offsets[0]) || !isOneInteger(strides[0]) ||
      (extraction ? extraction.getDroppedDims()
                  : insertion.getDroppedDims())[0])
    return emitNotShardable(op) << "a slice of nodes or edges must take "
                                   "consecutive rows from the first on";

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value rows = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[0]);
  if (split != EW_BY_NODE)
    ewrt::AssertOp::create(
        b, b.createOrFold<CmpIOp>(CmpIPredicate::eq, rows, wholeRows.at(op)),
        "cannot shard this: it takes {0} of {1} edges",
        ValueRange{rows, wholeRows.at(op)});
  sizes[0] = share.buildRows(b, split, rows);
  if (extraction)
    replace(b, extraction,
            tensor::ExtractSliceOp::create(
                b, cast<RankedTensorType>(withAnyRows(extraction.getType())),
                extraction.getSource(), offsets, sizes, strides));
  else
    replace(b, insertion,
            tensor::InsertSliceOp::create(b, insertion.getSource(),
                                          insertion.getDest(), offsets, sizes,
                                          strides));
  return success();
}

/// Rewrites an op, other than a sweep, whose result is split.
LogicalResult Sharder::rewriteRows(Operation *op, int32_t split) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result = op->getResult(0);
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
    return rewriteSlice(slice, split);
  if (isa<tensor::CastOp>(op)) {
    result.setType(withAnyRows(result.getType()));
    return success();
  }
  if (isa<ConstantOp>(op) && split != EW_BY_NODE)
    return emitNotShardable(op)
           << "edges must come from arguments, not from constants";
  if (!isa<ConstantOp, IotaOp, ReshapeOp, tensor::EmptyOp>(op))
    return emitNotShardable(op)
           << "'" << op->getName() << "' names single nodes or edges";

  SmallVector<Value> shape = buildShape(b, result);
  Value whole = std::exchange(shape[0], share.buildRows(b, split, shape[0]));
  if (isa<ReshapeOp>(op)) {
    ewrt::AssertOp::create(
        b, b.createOrFold<CmpIOp>(CmpIPredicate::eq, whole, wholeRows.at(op)),
        "cannot shard this: it reshapes {1} nodes or edges into {0} rows",
        ValueRange{whole, wholeRows.at(op)});
    replace(
        b, result,
        ReshapeOp::create(b, getTensorType(shape, getElementTypeOrSelf(result)),
                          op->getOperand(0), shape));
  } else if (isa<ConstantOp>(op)) {
    SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0)),
        strides(shape.size(), b.getIndexAttr(1));
    offsets[0] = b.createOrFold<MinSIOp>(share.getFirstNode(), whole);
    replace(b, result,
            tensor::ExtractSliceOp::create(b, b.clone(*op)->getResult(0),
                                           offsets, getAsOpFoldResult(shape),
                                           strides));
  } else {
    replace(b, result,
            isa<IotaOp>(op)
                ? buildIota(b, shape)
                : buildEmpty(b, shape, getElementTypeOrSelf(result)));
  }
  return success();
}

LogicalResult Sharder::rewrite(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto sweep = dyn_cast<GenericOp>(op))
    return sweep.getGraph() ? rewriteOverEdges(sweep) : rewriteDense(sweep);
  if (auto graph = dyn_cast<GraphOp>(op)) {
    Edges edges = *Edges::of(graph);
    bool hasBoth = edges.source && edges.destination;
    if (!edges.count)
      graphs[graph] = {localize(b, edges.source, hasBoth ? "src" : "index"),
                       localize(b, edges.destination, hasBoth ? "dst" : "ids")};
    return success();
  }
  if (auto bound = dyn_cast<IndexBoundOp>(op);
      bound && splits.get(bound.getIndices()) != EW_WHOLE) {
    Value own =
        IndexCastOp::create(b, b.getI64Type(), b.clone(*op)->getResult(0));
    Value all = buildAllReduce(b, buildSplat(b, {}, own), AtomicRMWKind::maxs);
    bound.replaceAllUsesWith(
        IndexCastOp::create(b, b.getIndexType(),
                            tensor::ExtractOp::create(b, all, ValueRange()))
            .getResult());
    return success();
  }
  if (isa<scf::ForOp, scf::IfOp>(op)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    for (Value value : llvm::concat<Value>(
             op->getResults(),
             loop ? ValueRange(loop.getRegionIterArgs()) : ValueRange()))
      if (splits.get(value) != EW_WHOLE)
        value.setType(withAnyRows(value.getType()));
    return success();
  }
  if (op->getNumResults() == 1 && splits.get(op->getResult(0)) != EW_WHOLE)
    return rewriteRows(op, splits.get(op->getResult(0)));

  auto dim = dyn_cast<tensor::DimOp>(op);
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      (dim && dim.getConstantIndex().value_or(0) > 0) ||
      llvm::all_of(op->getOperands(), [&](Value operand) {
        return splits.get(operand) == EW_WHOLE;
      }))
    return success();
  return emitNotShardable(op)
         << "'" << op->getName()
         << "' needs all the nodes or edges of a tensor, or a single one";
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Gives each reader its own copy of a tensor that is made from nothing, so
/// that being equally large ties no two tensors together.
static void separateSplats(func::FuncOp function) {
  function.walk([](Operation *op) {
    auto sweep = dyn_cast<GenericOp>(op);
    if (isa<IotaOp, tensor::EmptyOp>(op) ||
        (sweep && !sweep.getGraph() && sweep.getInputs().empty()))
      while (op->getResult(0).hasNUsesOrMore(2))
        op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
  });
}

static LogicalResult shard(func::FuncOp function, int64_t numRanks) {
  shareLooseBounds(function);
  separateSplats(function);
  FailureOr<Splits> splits = Splits::analyze(function);
  if (failed(splits))
    return failure();

  // Questions about an argument's rows are answered by `Share`.
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto dim = dyn_cast<tensor::DimOp>(op);
    if (!dim || !dim.getConstantIndex() ||
        !llvm::is_contained(function.getArguments(), dim.getSource()))
      ops.push_back(op);
    return isa<GenericOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  Sharder sharder(function, *splits);
  for (Operation *op : ops)
    if (failed(sharder.rewrite(op)))
      return failure();
  sharder.finish(numRanks);

  // What was replaced is no longer valid.
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      op->erase();
  return success();
}

namespace {
struct ShardSweepsPass : ew::impl::ShardSweepsPassBase<ShardSweepsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && failed(shard(function, ranks)))
        return signalPassFailure();
  }
};
} // namespace
