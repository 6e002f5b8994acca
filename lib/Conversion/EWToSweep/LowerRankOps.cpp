//===- LowerRankOps.cpp - Lowers ranks and collectives --------------------===//

#include "LoweringContext.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

static void lowerCollective(LoweringContext &context, Value block, Value rows,
                            ArrayRef<int32_t> group) {
  context.replaceOp(
      buildCollective(context, block, rows, group,
                      getElementTypeOrSelf(context.getSourceInfo().from)));
}

bool ew::lowerRankOp(LoweringContext &context, Operation *op) {
  if (auto gather = dyn_cast<AllgatherOp>(op))
    lowerCollective(context, gather.getBlock(), /*rows=*/nullptr,
                    gather.getGroup());
  else if (auto scatter = dyn_cast<ReduceScatterOp>(op))
    lowerCollective(context, scatter.getBlock(), scatter.getRows(),
                    scatter.getGroup());
  else if (isa<RankOp, WorldSizeOp>(op))
    context.replaceOp(
        ewrt::WorldOp::create(context, isa<WorldSizeOp>(op)).getResult());
  else
    return false;
  return true;
}
