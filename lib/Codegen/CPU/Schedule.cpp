//===- Schedule.cpp - Choosing how sweeps run on a CPU --------------------===//

#include "FeatureSpace.h"
#include "edgewise/Codegen/CPU/Passes.h"
#include "edgewise/Dialect/EW/EW.h"

namespace mlir::ew {
#define GEN_PASS_DEF_SCHEDULECPUPASS
#include "edgewise/Codegen/CPU/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// Reducing into the result reads and writes a row for every edge. Past this
/// size that costs more than sorting the edges.
constexpr int64_t kMaxDirectRowBytes = 256;

/// Prefetches run this far ahead, within the bounds below.
constexpr int64_t kPrefetchBytes = 2048;
constexpr int64_t kMinPrefetchEdges = 8;
constexpr int64_t kMaxPrefetchEdges = 32;

/// Returns the bits of the widest element that fills vectors, at least 32.
static unsigned getElementBits(GenericOp op) {
  unsigned bits = 32;
  for (Value reduction : getReductions(op))
    bits = std::max(bits, reduction.getType().getIntOrFloatBitWidth());
  for (Value output : op.getOutputs())
    bits = std::max(bits, getElementTypeOrSelf(output).getIntOrFloatBitWidth());
  return bits;
}

/// Returns the most accumulators that one point of the features has at a time.
static unsigned countAccumulators(GenericOp op, const FeatureSpace &space) {
  unsigned most = 1;
  for (auto edges : op.getBody()->getOps<EdgesOp>())
    most = std::max<unsigned>(
        most, llvm::count_if(edges.getResults(), [&](OpResult result) {
          return edges.getReducer(result) != Reducer::Keep &&
                 space.getAxes(result).count() == space.getNumAxes();
        }));
  return most;
}

/// Returns whether grouping the graph of `op` would serve nothing else: no
/// other sweep, no other iteration of a loop, and no other call.
static bool isOnlyGroupedUse(GenericOp op) {
  auto graph = op.getGraph().getDefiningOp<GraphOp>();
  if (!graph || graph->getBlock() != op->getBlock())
    return false;
  auto isStatic = [](Value end) { return !end || ew::isStaticArgument(end); };
  if (isStatic(graph.getSrc()) && isStatic(graph.getDst()))
    return false;
  return llvm::all_of(graph->getUsers(), [&](Operation *user) {
    auto other = dyn_cast<GenericOp>(user);
    return other == op || (other && supportsTraversal(other, Traversal::Edges));
  });
}

static Traversal chooseTraversal(GenericOp op,
                                 std::optional<int64_t> rowBytes) {
  if (supportsTraversal(op, Traversal::Edges))
    return Traversal::Edges;
  if (rowBytes && *rowBytes <= kMaxDirectRowBytes &&
      supportsTraversal(op, Traversal::Direct) && isOnlyGroupedUse(op))
    return Traversal::Direct;
  return Traversal::Grouped;
}

static ScheduleAttr chooseSchedule(GenericOp op, unsigned vectorBits) {
  FeatureSpace space(op);
  bool isAVX512 = vectorBits == 512;
  int64_t elementBytes = getElementBits(op) / 8;
  int64_t lanes = std::max<int64_t>(vectorBits / 8 / elementBytes, 1);
  int64_t registers = (isAVX512 ? 32 : 16) / countAccumulators(op, space);

  std::optional<int64_t> size = space.getSize(AxisSet().set());
  std::optional<int64_t> rowBytes;
  int64_t vectors = registers / 2;
  if (size) {
    rowBytes = *size * elementBytes;
    if (*size <= lanes * (registers * 3 / 4))
      vectors = llvm::divideCeilSigned(*size, lanes);
  }
  vectors = std::max<int64_t>(vectors, 1);

  int64_t prefetch =
      std::clamp(kPrefetchBytes / (vectors * lanes * elementBytes),
                 kMinPrefetchEdges, kMaxPrefetchEdges);
  return ScheduleAttr::get(op.getContext(), chooseTraversal(op, rowBytes),
                           lanes, vectors, prefetch, /*predicated=*/isAVX512);
}

namespace {
struct ScheduleCPUPass : ew::impl::ScheduleCPUPassBase<ScheduleCPUPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!llvm::is_contained({128U, 256U, 512U}, vectorBits.getValue())) {
      emitError(getOperation()->getLoc())
          << "vector-bits must be 128, 256 or 512, but is " << vectorBits;
      return signalPassFailure();
    }
    getOperation()->walk([&](GenericOp op) {
      if (!op.getSchedule())
        op.setScheduleAttr(chooseSchedule(op, vectorBits));
    });
  }
};
} // namespace
