//===- ScheduleCPU.cpp - Choosing how sweeps run on a CPU -----------------===//
//
// For each sweep on the host:
//
// 1. The lanes of a vector follow from the widest accumulator.
// 2. A tile is as much of a row as fits half of the registers. Elementwise work
//    on edges may take three quarters of them, if that holds a whole row.
// 3. The distance of prefetches, in edges, follows from the bytes of a tile.
// 4. A reduction is grouped by destination, unless its rows are narrow and
//    nothing else could use the grouping. Then it takes the edges as they come.
//
// With vectors of 256 bits, a static graph and rows of 16 floats,
//
//   sweep.generic %g ins(%x at source) outs(... at destination)
//
// gets the attribute
//
//   #sweep.schedule<traversal = grouped, lanes = 8, vectors = 2, ...>
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"
#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"

namespace mlir::ew {
#define GEN_PASS_DEF_SCHEDULECPUPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// Reducing into the result reads and writes a row for every edge. Past this
/// size that costs more than sorting the edges.
constexpr int64_t kMaxDirectRowBytes = 256;

/// Prefetches run this far ahead, within the bounds below.
constexpr int64_t kPrefetchBytes = 4096;
constexpr int64_t kMinPrefetchEdges = 16;
constexpr int64_t kMaxPrefetchEdges = 24;

/// A transposition prefetches this far along the rows that it reads.
constexpr int64_t kPrefetchElements = 32;

/// A dense kernel repeats its body for so many vectors that it has about this
/// many instructions, and for enough to hide their latency.
constexpr int64_t kMaxDenseCodeSize = 512, kMinDenseVectors = 2;

/// CPUs with vectors this wide can mask any instruction at no cost.
constexpr unsigned kPredicatedBits = 512;

/// Returns the bits of the widest accumulator or result, and at least 32.
static int64_t getElementBits(GenericOp op) {
  int64_t bits = 32;
  for (Operation &nested : *op.getBody())
    if (isa<FoldOp, ReduceOp, sweep::YieldOp>(nested))
      for (Type type : nested.getOperandTypes())
        bits = std::max(bits, getStorageBits(type));
  return bits;
}

/// Returns the most accumulators that one point of the features has at a time.
static int64_t countAccumulators(GenericOp op, const FeatureSpace &space) {
  DenseMap<unsigned, int64_t> countOfPass;
  int64_t most = 1;
  for (auto reduce : op.getBody()->getOps<ReduceOp>())
    if (space.getAxes(reduce) == space.getFreeAxes())
      most = std::max(
          most, ++countOfPass[space.getAnalysis().getNumPassesBefore(reduce)]);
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
    return !other || other == op ||
           getRequiredTraversal(other) != Traversal::Grouped;
  });
}

static Traversal chooseTraversal(GenericOp op,
                                 std::optional<int64_t> rowBytes) {
  if (rowBytes && *rowBytes <= kMaxDirectRowBytes &&
      supportsTraversal(op, Traversal::Direct) && isOnlyGroupedUse(op))
    return Traversal::Direct;
  return getRequiredTraversal(op);
}

static ScheduleAttr chooseSchedule(GenericOp op, unsigned vectorBits,
                                   int64_t numRegisters) {
  FeatureSpace space(op);
  int64_t elementBytes = getElementBits(op) / 8;
  int64_t lanes = std::max<int64_t>(vectorBits / 8 / elementBytes, 1);
  int64_t registers = numRegisters / countAccumulators(op, space);

  std::optional<int64_t> size = space.getSize(space.getFreeAxes());
  std::optional<int64_t> rowBytes;
  int64_t vectors = registers / 2;
  if (size) {
    rowBytes = *size * elementBytes;
    if (*size <= lanes * (registers * 3 / 4) && !isContraction(space) &&
        op.getGraph() && op.getBody()->getOps<FoldOp>().empty())
      vectors = llvm::divideCeilSigned(*size, lanes);
  }
  // A long body without a loop of its own gains nothing from more copies.
  if (!op.getGraph() && op.getBody()->getOps<FoldOp>().empty())
    vectors = std::min(
        vectors, std::max(kMaxDenseCodeSize / estimateCodeSize(*op.getBody()),
                          kMinDenseVectors));
  vectors = std::max<int64_t>(vectors, 1);

  int64_t prefetch =
      std::clamp(kPrefetchBytes / (vectors * lanes * elementBytes),
                 kMinPrefetchEdges, kMaxPrefetchEdges);
  if (!op.getGraph() || isContraction(space))
    prefetch = 0;
  if (space.findTransposedAxis())
    prefetch = kPrefetchElements;
  return ScheduleAttr::get(op.getContext(), chooseTraversal(op, rowBytes),
                           lanes, vectors, prefetch,
                           /*predicated=*/vectorBits == kPredicatedBits,
                           /*threads=*/0);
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
    constexpr unsigned kMaxRegisters = 64;
    if (vectorRegisters > kMaxRegisters) {
      emitError(getOperation()->getLoc())
          << "vector-registers must be at most " << kMaxRegisters << ", but is "
          << vectorRegisters;
      return signalPassFailure();
    }
    unsigned numRegisters = vectorRegisters;
    if (!numRegisters)
      numRegisters = vectorBits == 512 ? 32 : 16;
    getOperation()->walk([&](GenericOp op) {
      if (!op.getSchedule() && op.getPlace() == ew::kHost)
        op.setScheduleAttr(chooseSchedule(op, vectorBits, numRegisters));
    });
  }
};
} // namespace
