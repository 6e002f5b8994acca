//===- ShardGraphOps.cpp - Sweeps over the edges of one rank --------------===//
//
// A rank has the edges that end in its nodes. The rows at the other
// end may belong to any rank: they come through a halo, and what is reduced
// into them goes back the same way.
//
//===----------------------------------------------------------------------===//

#include "Sharder.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Runtime/Runtime.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

Sharder::End Sharder::localize(ImplicitLocOpBuilder &b, Edges::End end,
                               StringRef name) {
  if (!end)
    return {};
  int32_t split = analysis.get(end.indices);
  bool isOwned = end.indices == analysis.getOwner(split);
  // Both directions of a graph must share their halos, whose errors name one.
  name = names.try_emplace(end.indices, name).first->second;
  Value halo = ewrt::HaloOp::create(
      b, name, end.indices, signature.getFirstNode(), signature.getEndNode(),
      signature.getEdgeNumbers(split), isOwned);
  ewrt::HaloCheckOp::create(b, halo, end.bound);
  Value rows = isOwned
                   ? signature.buildRows(b, EW_BY_NODE, end.bound)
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
    SweepBuilder sweep(cast<GenericOp>(op));
    sweep.outputs[0].replaces = nullptr;
    sweep.extents[sweep.outputs[0].access.axes[0]] = end.own.bound;
    for (SweepBuilder::Input &input : sweep.inputs)
      if (analysis.get(input.tensor) != EW_WHOLE)
        input.tensor = buildOperand(input.tensor);
    visible = sweep.build(b).getResult(0);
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
                       signature.buildRows(b, EW_BY_NODE, end.whole.bound)}},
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
  SweepBuilder sweep(op);
  sweep.edges = {source.own, destination.own};
  for (SweepBuilder::Input &input : sweep.inputs)
    if (const End &end =
            input.access.domain == Domain::Source ? source : destination;
        end.halo && input.access.domain != Domain::Edge)
      input.tensor = buildVisible(input.tensor, end);
  sweep.outputs[0].replaces = nullptr;
  Value result = sweep.build(b).getResult(0);
  if (output == Domain::Destination && destination.halo)
    result = buildReturn(b, result, destination,
                         reduce ? reduce.getKind() : AtomicRMWKind::addi);
  replace(b, op.getResult(0), result);
  return success();
}
