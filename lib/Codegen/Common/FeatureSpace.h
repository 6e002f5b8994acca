//===- FeatureSpace.h - A sweep's feature axes, simplified ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_FEATURESPACE_H
#define EDGEWISE_LIB_CODEGEN_COMMON_FEATURESPACE_H

#include "LoopBuilder.h"
#include "edgewise/Dialect/EW/IR/Encoding.h"
#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"

namespace mlir::ew::codegen {

using sweep::AxisSet;

/// The feature axes of a sweep as its kernels see them: axes of extent 1 are
/// dropped, and neighbours that no operand tells apart are merged. So `8x8`
/// features that all operands have are one axis of 64.
class FeatureSpace {
public:
  explicit FeatureSpace(sweep::GenericOp op);

  sweep::GenericOp getOp() const { return op; }
  const sweep::BodyAnalysis &getAnalysis() const { return analysis; }

  unsigned getNumAxes() const { return groups.size(); }
  ArrayRef<int64_t> getShape() const { return shape; }

  AxisSet getAxes(Value bodyValue) const {
    return simplify(analysis.getAxes(bodyValue));
  }
  AxisSet getAxes(const sweep::Access &access) const {
    return simplify(access.getAxisSet());
  }
  AxisSet getFreeAxes() const { return simplify(analysis.getFreeAxes()); }

  /// Returns the axis that the op's own `axis` is the innermost part of.
  std::optional<unsigned> findAxis(unsigned axis) const;

  /// Returns the axis along which an array's elements are neighbours.
  std::optional<unsigned> findInnermostAxis(const sweep::Access &access) const;

  /// If the op is dense, folds nothing and reads an input across its memory,
  /// returns that input's innermost axis.
  std::optional<unsigned> findTransposedAxis() const;

  /// Returns the largest power of two, up to `most`, that is known to divide
  /// the extent of `axis`.
  int64_t getDivisor(unsigned axis, int64_t most) const;

  /// Returns how many points `axes` span, unless that is dynamic.
  std::optional<int64_t> getSize(AxisSet axes) const;

  /// Builds each axis's extent from `own`, which stand for the op's.
  SmallVector<Value> buildExtents(LoopBuilder &b, ValueRange own) const;

private:
  AxisSet simplify(AxisSet original) const;

  sweep::GenericOp op;
  sweep::BodyAnalysis analysis;
  /// The op's own axes that make up each axis.
  SmallVector<SmallVector<unsigned, 2>> groups;
  SmallVector<int64_t> shape;
};

/// Builds the product of those `extents` that are in `axes`.
Value buildSize(LoopBuilder &b, ValueRange extents, AxisSet axes);

/// A tree fold halves an axis up to this long. A longer or dynamic one is first
/// reduced into `kTreeStep` accumulators, which take its points in turn. Both
/// numbers show in the bits of the result, so all devices share them.
constexpr int64_t kMaxWholeTree = 64;
constexpr int64_t kTreeStep = 32;

inline bool isWholeTree(int64_t extent) {
  return extent > 0 && extent <= kMaxWholeTree;
}

/// Returns how many terms a tree fold halves.
inline int64_t getTreeWidth(int64_t extent) {
  return isWholeTree(extent) ? extent : kTreeStep;
}

/// Returns how many points of an axis to take at a time, if `most` would fit.
inline int64_t capExtent(int64_t extent, int64_t most) {
  return ShapedType::isDynamic(extent) ? most
                                       : std::clamp<int64_t>(extent, 1, most);
}

constexpr int64_t kCacheLineBits = 512;

/// Returns the bits that a scalar of `type` takes in memory.
inline int64_t getStorageBits(Type type) { return 8 * getElementBytes(type); }

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_FEATURESPACE_H
