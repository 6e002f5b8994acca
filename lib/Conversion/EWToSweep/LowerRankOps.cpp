//===- LowerRankOps.cpp - Lowers ranks and collectives --------------------===//

#include "LoweringContext.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

using namespace mlir;
using namespace mlir::ew;

static void lowerCollective(Lowering &l, Value block, Value rows,
                            ArrayRef<int32_t> group) {
  l.replaceOp(buildCollective(l, block, rows, group,
                              getElementTypeOrSelf(l.getLabels().from)));
}

bool ew::lowerRankOp(Lowering &l, Operation *op) {
  if (auto gather = dyn_cast<AllgatherOp>(op))
    lowerCollective(l, gather.getBlock(), /*rows=*/nullptr, gather.getGroup());
  else if (auto scatter = dyn_cast<ReduceScatterOp>(op))
    lowerCollective(l, scatter.getBlock(), scatter.getRows(),
                    scatter.getGroup());
  else if (isa<RankOp, WorldSizeOp>(op))
    l.replaceOp(ewrt::WorldOp::create(l, isa<WorldSizeOp>(op)).getResult());
  else
    return false;
  return true;
}
