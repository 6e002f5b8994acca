//===- ScheduleCUDA.cpp - Chooses how each sweep runs on a GPU ------------===//
//
// For each sweep on a GPU:
//
// 1. A thread takes as many features as one aligned load of 16 bytes brings.
// 2. `ThreadMap` gives a row as few threads as cover it, so that narrow rows
//    share a warp.
// 3. A reduction loads as many edges at once as a thread has registers for.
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

/// A thread loads at most this many edges at once, and only as many as have
/// this many words of rows and this many ops.
constexpr int64_t kMaxEdgesInFlight = 4, kMaxWordsInFlight = 48,
                  kMaxOpsInFlight = 256;
constexpr int64_t kWordBytes = 4;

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
  // Only words can be loaded across an alignment at little cost.
  if (numFree && size * kWordBytes != kEwrtDeviceAlignment)
    return space.getDivisor(numFree - 1, size);
  return size;
}

/// Returns how many words a thread loads for one edge, unless that takes a
/// loop.
static std::optional<int64_t>
countWords(GenericOp op, const FeatureSpace &space, const ThreadMap &map) {
  SmallVector<int64_t> points(space.getNumAxes(), 1);
  if (size_t numFree = space.getFreeAxes().count())
    points[numFree - 1] = map.getVectorSize();
  for (auto fold : op.getBody()->getOps<FoldOp>()) {
    std::optional<unsigned> axis = space.findAxis(fold.getAxis());
    if (!axis || !space.getAnalysis().variesByEdge(fold.getValue()))
      continue;
    if (!fold.getTree() || ShapedType::isDynamic(space.getShape()[*axis]))
      return std::nullopt;
    points[*axis] = space.getShape()[*axis] / map.getFoldWidth(fold);
  }

  int64_t words = 0;
  for (BlockArgument input : op.getBody()->getArguments()) {
    if (!space.getAnalysis().variesByEdge(input))
      continue;
    int64_t bytes = ew::getElementBytes(input.getType());
    for (auto [axis, count] : llvm::enumerate(points))
      if (space.getAxes(input)[axis])
        bytes = std::min(bytes * count, kWordBytes * kMaxWordsInFlight);
    words += llvm::divideCeilSigned(bytes, kWordBytes);
  }
  return words;
}

static int64_t chooseEdgesInFlight(GenericOp op, const FeatureSpace &space,
                                   const ThreadMap &map) {
  std::optional<int64_t> words = countWords(op, space, map);
  int64_t count = words ? kMaxEdgesInFlight : 1;
  while (count > 1 &&
         (count * *words > kMaxWordsInFlight ||
          count * std::ssize(op.getBody()->getOperations()) > kMaxOpsInFlight))
    count /= 2;
  return count;
}

static ScheduleAttr chooseSchedule(GenericOp op) {
  FeatureSpace space(op);
  ThreadMap map(space, chooseVectorSize(op, space), kEwrtWarpSize);
  Traversal traversal = getRequiredTraversal(op);
  bool reduces =
      traversal == Traversal::Grouped || traversal == Traversal::Total;
  return ScheduleAttr::get(op.getContext(), traversal, map.getVectorSize(),
                           /*vectors=*/1,
                           reduces ? chooseEdgesInFlight(op, space, map) : 0,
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
