//===- Slices.h - Slices and concatenations along one axis ------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_SLICES_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_SLICES_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::sweep {

/// A static range along one axis.
struct AxisRange {
  int64_t axis;
  int64_t offset;
  int64_t size;
  int64_t stride = 1;

  int64_t getEnd() const { return offset + size; }
  AxisRange along(int64_t other) const { return {other, offset, size, stride}; }
  auto operator<=>(const AxisRange &) const = default;
};

/// Returns the range of `slice`, if it is one along a single axis.
std::optional<AxisRange> matchSlice(tensor::ExtractSliceOp slice);

/// Like that, unless the axis counts rows.
std::optional<AxisRange> matchFeatureSlice(tensor::ExtractSliceOp slice);

/// Returns whether `op` is a slice that needs no copy: one run of each row,
/// which only sweeps read.
bool isReadInPlace(Operation *op);

/// Returns `range` of `tensor`. Of a slice, a concatenation or an iota, it is
/// built from what those are made of.
Value buildSlice(ImplicitLocOpBuilder &builder, Value tensor, AxisRange range);

/// A concatenation of parts whose extents along its axis are static. In the IR
/// it is a chain of `tensor.insert_slice` that starts at a `tensor.empty`.
struct Concat {
  struct Part {
    Value tensor;
    AxisRange range;
  };

  static std::optional<Concat> match(Value tensor);

  int64_t getAxis() const { return parts.front().range.axis; }

  SmallVector<Part> parts;
};

/// Joins `parts`, whose other extents must be equal.
Value buildConcat(ImplicitLocOpBuilder &builder, ValueRange parts,
                  int64_t axis);

/// Returns the ranges into which the ends of `ranges` cut an axis of `extent`.
SmallVector<AxisRange> cutAxis(ArrayRef<AxisRange> ranges, int64_t extent);

/// If `to` is a reshape of `from`, returns the range of `to` that has the
/// elements of `range` of `from`, if there is one.
std::optional<AxisRange> mapRange(AxisRange range, ValueRange from,
                                  ValueRange to);

/// Returns whether `op` can be restricted to a range of its `axis`.
bool canRestrict(GenericOp op, int axis);

/// Builds a copy of `op` that covers only `range` of its own axes.
Value buildRestricted(ImplicitLocOpBuilder &builder, GenericOp op,
                      AxisRange range);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_SLICES_H
