//===- FeatureSpace.h - A sweep's feature axes, simplified ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_FEATURESPACE_H
#define EDGEWISE_LIB_CODEGEN_CPU_FEATURESPACE_H

#include "LoopBuilder.h"
#include "edgewise/Dialect/Sweep/Analysis.h"

namespace mlir::ew::cpu {

using sweep::AxisSet;

/// The feature axes of a sweep as its kernels see them: axes of extent 1 are
/// dropped, and neighbours that no operand tells apart are merged. So `8x8`
/// features that all operands have are one axis of 64.
class FeatureSpace {
public:
  explicit FeatureSpace(sweep::GenericOp op);

  unsigned getNumAxes() const { return groups.size(); }

  /// Returns each axis's extent. It counts as dynamic if an operand may stretch
  /// along it.
  ArrayRef<int64_t> getShape() const { return shape; }

  AxisSet getAxes(Value bodyValue) const {
    return simplify(analysis.getAxes(bodyValue));
  }
  AxisSet getAxes(OpOperand &array) const;

  /// Returns how many points `axes` span, unless that is dynamic.
  std::optional<int64_t> getSize(AxisSet axes) const;

  /// Returns the axis of `array` that may stretch along `axis`, if any.
  std::optional<unsigned> getStretchedAxis(OpOperand &array,
                                           unsigned axis) const;

  /// Builds each axis's extent from `arrays`, which stand for the op's.
  SmallVector<Value> buildExtents(LoopBuilder &b, ValueRange arrays) const;

private:
  AxisSet simplify(AxisSet original) const;

  mutable sweep::GenericOp op;
  sweep::AxisAnalysis analysis;
  /// The op's own axes that make up each axis.
  SmallVector<SmallVector<unsigned, 2>> groups;
  SmallVector<int64_t> shape;
};

/// Builds the product of those `extents` that are in `axes`.
Value buildSize(LoopBuilder &b, ValueRange extents, AxisSet axes);

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_FEATURESPACE_H
