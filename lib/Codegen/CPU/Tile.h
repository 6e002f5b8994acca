//===- Tile.h - Features held in vector registers ---------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_TILE_H
#define EDGEWISE_LIB_CODEGEN_CPU_TILE_H

#include "FeatureSpace.h"

namespace mlir::ew::cpu {

/// A value at all points of a tile. Only the axes that it varies along count:
/// its points over those are flattened in row-major order and cut into vectors
/// of one type. The last vector may have lanes to spare.
struct TileValue {
  AxisSet axes;
  SmallVector<Value> vectors;
};

/// Rows of features in memory.
struct Array {
  /// All elements, as a memref of rank 1.
  Value elements;
  Value rowStride;
  AxisSet axes;
  /// For each axis in `axes`; 0 where the array stretches.
  SmallVector<Value> strides;
  /// If not null, whether the array stretches along the innermost axis.
  Value stretchesInnermost;
};

/// A box of the feature space that is computed at once. It is whole along its
/// inner axes, cut along one, and a single point along the rest, so that its
/// part of any array's row is contiguous.
class Tile {
public:
  /// Builds loops that cover `axes` of the feature space, and `buildBody` in
  /// them once for each shape of tile.
  static void forEach(LoopBuilder &b, const FeatureSpace &space,
                      ValueRange extents, AxisSet axes,
                      sweep::ScheduleAttr schedule,
                      function_ref<void(const Tile &)> buildBody);

  /// Returns the type of the vectors of a value that varies along `axes`.
  VectorType getVectorType(AxisSet axes, Type elementType) const;
  int64_t getNumVectors(AxisSet axes) const;

  /// Returns which lanes of such a value's `vector`th vector are in the tile,
  /// or null if all are.
  Value buildMask(AxisSet axes, int64_t vector) const;

  TileValue splat(Value scalar, AxisSet axes = {}) const;

  /// Repeats `value` along those of `axes` that it does not vary along.
  TileValue expand(const TileValue &value, AxisSet axes) const;

  TileValue load(const Array &array, Value row) const;
  void store(const TileValue &value, const Array &array, Value row) const;
  void prefetch(const Array &array, Value row, bool isWrite) const;

private:
  Tile(LoopBuilder &b, sweep::ScheduleAttr schedule, unsigned numAxes)
      : b(b), schedule(schedule), origin(numAxes, b.index(0)),
        shape(numAxes, 1) {}

  void cutAxis(unsigned axis, int64_t staticExtent, Value extent,
               function_ref<void(const Tile &)> buildBody) const;

  int64_t getSize(AxisSet axes) const;
  int64_t getWidth(AxisSet axes) const;
  /// Returns how many lanes of a vector are in the tile, leaving aside
  /// `numActive`.
  int64_t getNumLanesUsed(AxisSet axes, int64_t vector) const;
  Value buildOffset(const Array &array, Value row) const;
  Value loadVector(const Array &array, Value offset, int64_t vector) const;
  Value shuffle(const TileValue &value, ArrayRef<int64_t> points) const;

  LoopBuilder &b;
  sweep::ScheduleAttr schedule;
  SmallVector<Value> origin;
  SmallVector<int64_t> shape;
  /// If not null, the tile is one vector along the innermost axis, and only
  /// this many of its lanes are inside the feature space.
  Value numActive;
};

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_TILE_H
