//===- Tiling.h - The shape of a sweep's tiles ------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_TILING_H
#define EDGEWISE_LIB_CODEGEN_CPU_TILING_H

#include "Codegen/Common/FeatureSpace.h"

namespace mlir::ew::cpu {

using codegen::FeatureSpace;

/// How many points of each free axis are computed at once.
///
/// Usually a tile is whole along the inner axes, cut along one and a single
/// point along the rest, so that its part of a row is contiguous. A sum of
/// outer products, such as a matmul, gets a few vectors of several rows
/// instead, so that each value that is loaded is used many times. A
/// transposition gets a square, which it loads and stores in whole vectors, or
/// as many side by side as fill whole cache lines of its result.
struct Tiling {
  explicit Tiling(const FeatureSpace &space);

  SmallVector<int64_t> steps;
  /// The axis, if any, whose remainder is covered by masked vectors.
  std::optional<unsigned> maskedAxis;
  /// Whether the threads of a dense sweep share the first axis.
  bool isParallelOverRows = false;
  /// If not empty, they share blocks of this shape instead.
  SmallVector<int64_t> blocks;
};

/// Returns whether the sweep sums outer products along its last two free axes.
bool isContraction(const FeatureSpace &space);

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_TILING_H
