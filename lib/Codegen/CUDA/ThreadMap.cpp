//===- ThreadMap.cpp - Which thread computes which features ---------------===//

#include "ThreadMap.h"
#include "Codegen/Common/Reducers.h"

#include "edgewise/Runtime/ABI.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

/// A thread takes this many terms of a tree fold before it gets helpers.
constexpr int64_t kTermsPerThread = 8;

ThreadMap::ThreadMap(const FeatureSpace &space, int64_t mostElements,
                     int64_t mostThreads)
    : space(space), numFreeAxes(space.getFreeAxes().count()) {
  int64_t tiles = space.getSize(space.getFreeAxes()).value_or(INT64_MAX);
  if (numFreeAxes) {
    int64_t extent = space.getShape()[numFreeAxes - 1];
    vectorSize = space.getDivisor(numFreeAxes - 1, mostElements);
    overlaps = vectorSize < mostElements && space.getOp().getGraph() &&
               ShapedType::isStatic(extent) && extent > mostElements;
    if (overlaps)
      vectorSize = mostElements;
    tiles = overlaps
                ? tiles / extent * llvm::divideCeilSigned(extent, vectorSize)
                : tiles / vectorSize;
  }
  numTiles = static_cast<int64_t>(
      llvm::PowerOf2Ceil(std::clamp<int64_t>(tiles, 1, kEwrtWarpSize)));

  for (auto fold : space.getOp().getBody()->getOps<FoldOp>()) {
    if (getMostSharers(fold) == 1)
      continue;
    int64_t extent = space.getShape()[*space.findAxis(fold.getAxis())];
    int64_t wanted =
        (isWholeTree(extent) ? extent : kMaxWholeTree) / kTermsPerThread;
    numReplicas = std::max(numReplicas, wanted / countTilesAlike(fold));
  }
  groupSize = std::min(numTiles * numReplicas, mostThreads);
  numReplicas = std::min(numReplicas, groupSize);
}

/// Returns how many threads could take turns at the terms of `fold`, and still
/// combine them in the order of its tree.
int64_t ThreadMap::getMostSharers(FoldOp fold) const {
  std::optional<unsigned> axis = space.findAxis(fold.getAxis());
  if (!fold.getTree() || !axis ||
      (space.getAxes(fold) & ~space.getFreeAxes()).any())
    return 1;
  int64_t width = getTreeWidth(space.getShape()[*axis]);
  return llvm::isPowerOf2_64(width) ? width : 1;
}

/// Returns how many tiles in a row have the same value of `fold`.
int64_t ThreadMap::countTilesAlike(FoldOp fold) const {
  AxisSet axes = space.getAxes(fold);
  if (axes.none())
    return numTiles;
  int64_t points = 1;
  for (unsigned axis = numFreeAxes; axis-- > 0 && !axes[axis];)
    points *= space.getDivisor(axis, kEwrtWarpSize * vectorSize / points);
  return std::max<int64_t>(points / vectorSize, 1);
}

int64_t ThreadMap::getFoldWidth(FoldOp fold) const {
  return std::min(
      {getMostSharers(fold), countTilesAlike(fold) * numReplicas, groupSize});
}

int64_t ThreadMap::getFoldVectorSize(FoldOp fold) const {
  unsigned axis = *space.findAxis(fold.getAxis());
  AxisSet axes = space.getAxes(fold);
  if ((axes & ~space.getFreeAxes()).any() ||
      (vectorSize > 1 && axes[numFreeAxes - 1]))
    return 1;
  GenericOp op = space.getOp();
  int64_t widest = 0;
  for (OpOperand &input : op.getInputsMutable())
    if (space.findInnermostAxis(Access(op.getAccess(input))) == axis)
      widest = std::max(widest, ew::getElementBytes(input.get().getType()));
  if (widest == 0)
    return 1;
  return std::gcd(space.getDivisor(axis, kEwrtDeviceAlignment / widest),
                  getTreeWidth(space.getShape()[axis]) / getFoldWidth(fold));
}

Value ThreadMap::getOrigin(LoopBuilder &b, unsigned axis, Value number) const {
  if (axis + 1 < numFreeAxes)
    return number;
  Value origin = b.mul(number, vectorSize);
  return overlaps ? b.min(origin, b.index(space.getShape()[axis] - vectorSize))
                  : origin;
}

SmallVector<Value> ThreadMap::countTiles(LoopBuilder &b,
                                         ValueRange extents) const {
  SmallVector<Value> counts(extents.take_front(numFreeAxes));
  if (numFreeAxes)
    counts.back() = b.ceilDiv(counts.back(), vectorSize);
  return counts;
}

Value ThreadMap::countGroups(LoopBuilder &b, ValueRange extents) const {
  return b.ceilDiv(b.product(countTiles(b, extents)), groupSize / numReplicas);
}
