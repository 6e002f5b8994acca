//===- TiledOp.cpp - The sweep.tiled op -----------------------------------===//

#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"

using namespace mlir;
using namespace mlir::sweep;

static LogicalResult verifyStage(TiledOp op, GenericOp stage) {
  if (stage.getGraph() ? stage.getGraph() != op.getTile()
                       : stage.getExtents().empty() ||
                             stage.getExtents().front() != op.getCount())
    return stage.emitOpError("is a stage, so it must run over the tile, or "
                             "over as many rows as that has edges");
  if (op.getOneDestination() &&
      getRequiredTraversal(stage) == Traversal::Grouped)
    return stage.emitOpError("needs all the edges of its destinations");
  if (stage.getPlace() != ew::kHost)
    return stage.emitOpError("is a stage, so it must run on the host");
  return success();
}

LogicalResult TiledOp::verifyRegions() {
  Block &body = *getBody();
  if (body.getNumArguments() != 2 || !isa<GraphType>(getTile().getType()) ||
      !getCount().getType().isIndex() || body.empty() ||
      !isa<TiledYieldOp>(body.back()) ||
      getYieldedValues().getTypes() != getResultTypes())
    return emitOpError() << "needs a body that takes a graph and an index, and "
                         << "yields (" << getResultTypes() << ")";
  for (auto stage : body.getOps<GenericOp>())
    if (failed(verifyStage(*this, stage)))
      return failure();
  return success();
}
