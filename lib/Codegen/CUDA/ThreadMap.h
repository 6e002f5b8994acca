//===- ThreadMap.h - Which thread computes which features -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CUDA_THREADMAP_H
#define EDGEWISE_LIB_CODEGEN_CUDA_THREADMAP_H

#include "Codegen/Common/FeatureSpace.h"

namespace mlir::ew::cuda {

using codegen::FeatureSpace;
using codegen::LoopBuilder;

/// A thread computes one tile: a vector of the last free axis. Neighbouring
/// threads take neighbouring tiles of one item, which is a row or an edge, and
/// form a group that exchanges values by shuffles. An item with more tiles than
/// that has several groups. Threads that are left over repeat the last tile, so
/// that no group ever diverges. Where vectors do not divide a row of a graph,
/// its last tile overlaps the one before.
class ThreadMap {
public:
  /// Takes the sizes given as upper bounds.
  ThreadMap(const FeatureSpace &space, int64_t vectorSize, int64_t groupSize);

  int64_t getVectorSize() const { return vectorSize; }
  int64_t getGroupSize() const { return groupSize; }

  /// Returns how many threads take the same tile, only to share its folds.
  int64_t getNumReplicas() const { return numReplicas; }

  /// Returns how many neighbouring threads share the terms of a tree fold.
  int64_t getFoldWidth(sweep::FoldOp fold) const;

  /// Returns how many neighbouring terms of a tree fold a thread loads at once.
  int64_t getFoldVectorSize(sweep::FoldOp fold) const;

  /// Builds the first point of tile `number` along a free `axis`.
  Value getOrigin(LoopBuilder &b, unsigned axis, Value number) const;

  /// Builds how many tiles there are along each free axis.
  SmallVector<Value> countTiles(LoopBuilder &b, ValueRange extents) const;

  /// Builds how many groups an item has.
  Value countGroups(LoopBuilder &b, ValueRange extents) const;

private:
  int64_t countTilesAlike(sweep::FoldOp fold) const;
  int64_t getMostSharers(sweep::FoldOp fold) const;

  const FeatureSpace &space;
  unsigned numFreeAxes;
  int64_t vectorSize = 1;
  bool overlaps = false;
  /// Rounded up to a power of two, and at most a warp's worth.
  int64_t numTiles;
  int64_t numReplicas = 1;
  int64_t groupSize;
};

} // namespace mlir::ew::cuda

#endif // EDGEWISE_LIB_CODEGEN_CUDA_THREADMAP_H
