//===- ScheduleCUDA.cpp - Chooses how each sweep runs on a GPU ------------===//
//
// For each sweep on a GPU:
//
// 1. A thread takes as many features as one aligned load of 16 bytes brings.
// 2. `ThreadMap` gives a row as few threads as cover it, so that narrow rows
//    share a warp.
// 3. A reduction with little arithmetic loads several edges at once.
//
// With rows of 16 floats,
//
//   sweep.generic %g ins(%x at source) outs(... at destination)
//
// gets the attribute
//
//   #sweep.schedule<traversal = grouped, lanes = 4, prefetch = 4, threads = 4>
//
//===----------------------------------------------------------------------===//

#include "ThreadMap.h"

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Runtime/ABI.h"

namespace mlir::ew {
#define GEN_PASS_DEF_SCHEDULECUDAPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

/// More elements than this would cost a thread too many registers.
constexpr int64_t kMaxVectorSize = 8;

/// A body of at most that many ops waits for memory more than it computes, so a
/// thread loads this many edges at once.
constexpr int64_t kEdgesInFlight = 4;
constexpr size_t kMaxLightBodySize = 16;

static int64_t chooseVectorSize(GenericOp op, const FeatureSpace &space) {
  size_t numFree = space.getFreeAxes().count();
  // Loads should then run along the folded axis.
  for (auto fold : op.getBody()->getOps<FoldOp>())
    if (numFree && fold.getTree() && space.getAxes(fold)[numFree - 1])
      return 1;
  int64_t size = kMaxVectorSize;
  for (OpOperand &array : op.getArrays())
    if (numFree && space.getAxes(Access(op.getAccess(array)))[numFree - 1])
      size = std::min(size, kEwrtDeviceAlignment /
                                ew::getElementBytes(array.get().getType()));
  return size;
}

static ScheduleAttr chooseSchedule(GenericOp op) {
  FeatureSpace space(op);
  ThreadMap map(space, chooseVectorSize(op, space), kEwrtWarpSize);
  Traversal traversal = getRequiredTraversal(op);
  bool isLight = traversal == Traversal::Grouped &&
                 op.getBody()->getOperations().size() <= kMaxLightBodySize &&
                 space.getAnalysis().getFoldedAxes().none();
  return ScheduleAttr::get(op.getContext(), traversal, map.getVectorSize(),
                           /*vectors=*/1, isLight ? kEdgesInFlight : 0,
                           /*predicated=*/false, map.getGroupSize());
}

namespace {
struct ScheduleCUDAPass : ew::impl::ScheduleCUDAPassBase<ScheduleCUDAPass> {
  void runOnOperation() override {
    getOperation()->walk([&](GenericOp op) {
      if (!op.getSchedule() && op.getPlace() != ew::kHost)
        op.setScheduleAttr(chooseSchedule(op));
    });
  }
};
} // namespace
