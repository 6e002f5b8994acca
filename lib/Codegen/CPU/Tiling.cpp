//===- Tiling.cpp - The shape of a sweep's tiles --------------------------===//

#include "Tiling.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// A dynamic extent gets tiles of at most this many vectors, since what they
/// leave over is covered one vector, and so one pass over the edges, at a time.
constexpr int64_t kMaxDynamicVectors = 4;

/// More rows of a contraction than this run out of registers for addresses.
constexpr int64_t kMaxContractionRows = 8;

/// A block of a transposition stays in the L2 cache, and has runs of several
/// lines both where it reads and where it writes.
constexpr int64_t kBlockSize = 1 << 14, kBlockSide = 1 << 7;

/// A transposition's tile holds at most this many squares side by side.
constexpr int64_t kMaxSquares = 4;

/// A dense sweep of fewer points than this is not worth sharing.
constexpr int64_t kMinParallelSize = 4096;

bool cpu::isContraction(const FeatureSpace &space) {
  size_t numFree = space.getFreeAxes().count();
  Block &body = *space.getOp().getBody();
  if (numFree < 2 ||
      llvm::any_of(
          body.getOps<FoldOp>(), [](FoldOp fold) { return fold.getTree(); }))
    return false;
  return llvm::any_of(body, [&](Operation &op) {
    auto product = isa<FoldOp, ReduceOp>(op)
                       ? op.getOperand(0).getDefiningOp<arith::MulFOp>()
                       : nullptr;
    if (!product)
      return false;
    AxisSet left = space.getAxes(product.getLhs()) >> (numFree - 2);
    AxisSet right = space.getAxes(product.getRhs()) >> (numFree - 2);
    return left[0] != left[1] && left[0] != right[0] && left[1] != right[1];
  });
}

static void tileContraction(Tiling &tiling, ArrayRef<int64_t> shape,
                            ScheduleAttr schedule) {
  int64_t lanes = schedule.getLanes(), budget = schedule.getVectors() * 3 / 2;
  unsigned columns = shape.size() - 1, rows = columns - 1;
  int64_t mostVectors = std::max<int64_t>(budget / 6, 1);
  int64_t vectors = llvm::divideCeilSigned(
      capExtent(shape[columns], mostVectors * lanes), lanes);
  tiling.steps[columns] = vectors * lanes;
  tiling.steps[rows] =
      capExtent(shape[rows],
                std::clamp<int64_t>(budget / vectors, 1, kMaxContractionRows));
  tiling.maskedAxis = columns;
}

/// Returns how many elements of the narrowest output fill a cache line.
static int64_t getLineSize(GenericOp op) {
  int64_t size = 1;
  for (Type type : op.getYieldedValues().getTypes())
    size = std::max(size, kCacheLineBits / getStorageBits(type));
  return size;
}

/// `across` is the axis along which an input is stored.
static void tileTransposition(Tiling &tiling, ArrayRef<int64_t> shape,
                              unsigned across, int64_t lanes,
                              int64_t lineSize) {
  unsigned last = shape.size() - 1;
  tiling.steps[across] = capExtent(shape[across], lanes);
  // Narrow rows that follow each other share their vectors.
  tiling.steps[last] =
      across + 1 == last ? capExtent(shape[last], lanes) : lanes;
  if (tiling.steps[across] == lanes && ShapedType::isStatic(shape[last]) &&
      shape[last] > 0 && shape[last] % lineSize == 0 &&
      lineSize <= kMaxSquares * lanes)
    tiling.steps[last] = lineSize;
  else if (tiling.steps[last] == lanes)
    tiling.maskedAxis = last;

  auto roundUp = [&](int64_t size, unsigned axis) {
    return static_cast<int64_t>(
        llvm::alignTo(size, std::max(lanes, tiling.steps[axis])));
  };
  tiling.blocks.assign(shape.size(), 1);
  tiling.blocks[last] = roundUp(
      capExtent(shape[last], kBlockSize / capExtent(shape[across], kBlockSide)),
      last);
  tiling.blocks[across] =
      roundUp(kBlockSize / capExtent(shape[last], tiling.blocks[last]), across);
}

/// Takes whole axes from the inside out, for as long as they fit.
static void tileRows(Tiling &tiling, ArrayRef<int64_t> shape,
                     ScheduleAttr schedule) {
  int64_t lanes = schedule.getLanes(), vectors = schedule.getVectors();
  int64_t inner = 1;
  for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(shape.size()))) {
    int64_t &step = tiling.steps[axis];
    if (ShapedType::isDynamic(shape[axis])) {
      if (axis + 1 == shape.size()) {
        step = lanes * std::min(vectors, kMaxDynamicVectors);
        tiling.maskedAxis = axis;
      }
      return;
    }
    step = lanes * vectors / inner;
    if (shape[axis] > step) {
      // Fill whole vectors where that is possible.
      if (int64_t granule = lanes / std::gcd(lanes, inner); step >= granule)
        step -= step % granule;
      return;
    }
    step = std::max<int64_t>(shape[axis], 1);
    inner *= step;
  }
}

/// A tree fold holds its own axis besides the tile, so the tile must shrink.
static void makeRoom(Tiling &tiling, const FeatureSpace &space, FoldOp fold,
                     int64_t room) {
  std::optional<unsigned> folded = space.findAxis(fold.getAxis());
  if (!fold.getTree() || !folded)
    return;
  int64_t size = getTreeWidth(space.getShape()[*folded]);
  AxisSet axes = space.getAxes(fold) & space.getFreeAxes();
  bool isCut = false;
  for (unsigned axis : llvm::reverse(llvm::seq(space.getNumAxes()))) {
    int64_t &step = tiling.steps[axis];
    int64_t most = isCut || tiling.maskedAxis == axis
                       ? 1
                       : std::max<int64_t>(room / size, 1);
    if ((axes[axis] || isCut) && step > most) {
      step = most;
      isCut = true;
      if (tiling.maskedAxis == axis)
        tiling.maskedAxis.reset();
    }
    size *= axes[axis] ? step : 1;
  }
}

Tiling::Tiling(const FeatureSpace &space) : steps(space.getNumAxes(), 1) {
  GenericOp op = space.getOp();
  ScheduleAttr schedule = op.getScheduleAttr();
  SmallVector<int64_t> shape(
      space.getShape().take_front(space.getFreeAxes().count()));
  if (std::optional<unsigned> across = space.findTransposedAxis()) {
    tileTransposition(*this, shape, *across, schedule.getLanes(),
                      getLineSize(op));
    return;
  }
  isParallelOverRows =
      !op.getGraph() && !shape.empty() &&
      space.getSize(AxisSet().set()).value_or(INT64_MAX) >= kMinParallelSize;
  if (isParallelOverRows)
    shape.front() = ShapedType::kDynamic;

  if (isContraction(space))
    tileContraction(*this, shape, schedule);
  else
    tileRows(*this, shape, schedule);
  for (auto fold : op.getBody()->getOps<FoldOp>())
    makeRoom(*this, space, fold,
             int64_t{2} * schedule.getLanes() * schedule.getVectors());
}
