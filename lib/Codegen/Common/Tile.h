//===- Tile.h - Features held in vector registers ---------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_TILE_H
#define EDGEWISE_LIB_CODEGEN_COMMON_TILE_H

#include "FeatureSpace.h"

namespace mlir::ew::codegen {

/// A value at all points of a tile. Only the axes that it varies along count:
/// its points over those are flattened in row-major order and cut into vectors
/// of one type. The last vector may have lanes to spare.
struct TileValue {
  AxisSet axes;
  SmallVector<Value> vectors;
};

/// Rows of features in memory.
struct BufferView {
  /// All elements, as a memref of rank 1. Null for an iota.
  Value elements;
  Type elementType;
  /// Where the first row begins, and how far the rows lie apart.
  int64_t offset = 0;
  Value rowStride;
  AxisSet axes;
  /// For each axis in `axes`; 0 where the array stretches.
  SmallVector<Value> strides;
  /// The axis whose stride is 1, if that is known.
  std::optional<unsigned> innermostAxis;
  /// If not null, whether the array stretches along its last axis, `lastAxis`.
  Value stretchesLast;
  unsigned lastAxis = 0;
  /// The bytes that the first element is aligned to, or 0 if accesses need not
  /// say how they are aligned.
  int64_t alignment = 0;
  /// If not null, whether the array is too large to stay in the caches.
  Value isLarge;
};

/// A box of the feature space that is computed at once.
class Tile {
public:
  /// Makes the tile of the first point.
  Tile(LoopBuilder &b, sweep::ScheduleAttr schedule, unsigned numAxes)
      : b(b), schedule(schedule), lanes(schedule.getLanes()),
        origin(numAxes, b.index(0)), shape(numAxes, 1), numActive(numAxes) {}

  /// Returns this tile with `size` points of `axis` from `begin` on. If
  /// `numInside` is not null, only that many of them exist.
  Tile with(unsigned axis, Value begin, int64_t size,
            Value numInside = nullptr) const;

  /// Like `with`, in place.
  void place(unsigned axis, Value begin, int64_t size,
             Value numInside = nullptr);

  /// Overrides the schedule's most elements of a vector.
  void setLanes(int64_t count) { lanes = count; }

  /// Returns the type of the vectors of a value that varies along `axes`.
  VectorType getVectorType(AxisSet axes, Type elementType) const;
  int64_t getNumVectors(AxisSet axes) const;

  /// Returns which lanes of such a value's `vector`th vector are in the tile,
  /// or null if all are.
  Value buildMask(AxisSet axes, int64_t vector) const;

  TileValue splat(Value scalar, AxisSet axes = {}) const;

  /// Repeats `value` along those of `axes` that it does not vary along.
  TileValue expand(const TileValue &value, AxisSet axes) const;

  /// Combines `value` along `axis`: its upper half into its lower half, again
  /// and again.
  TileValue foldByHalves(TileValue value, unsigned axis,
                         function_ref<Value(Value, Value)> combine) const;

  TileValue load(const BufferView &array, Value row) const;
  /// The tile must be contiguous in `array`, vector by vector. If it
  /// `streams`, it bypasses the caches, and must cover whole lines.
  void store(const TileValue &value, const BufferView &array, Value row,
             bool streams = false) const;
  /// Returns whether the tile fills whole cache lines of a row-major `array`
  /// that tiles of its size cover exactly.
  bool coversWholeLines(const BufferView &array) const;
  /// Prefetches `size` elements from the tile's first on.
  /// If `isFar`, only as far as the L2 cache.
  void prefetch(const BufferView &array, Value row, int64_t size, bool isWrite,
                bool isFar = false) const;

  int64_t getSize(AxisSet axes) const;

  /// Returns whether this is the first of the tiles that share their points of
  /// `axes`.
  Value buildIsFirstToCover(AxisSet axes) const;

private:
  /// A place in the tile, as a coordinate for each axis.
  using Point = SmallVector<int64_t>;

  int64_t getWidth(AxisSet axes) const;
  /// Returns the point of each lane that is not spare.
  SmallVector<Point> getPoints(AxisSet axes, int64_t vector) const;
  /// Returns a vector of `width` lanes that holds `value` at `points`.
  Value gather(const TileValue &value, ArrayRef<Point> points,
               int64_t width) const;
  bool isMasked(AxisSet axes) const;

  Value buildOffset(const BufferView &array, Value row, const Point &point,
                    bool clamps = false) const;
  TileValue loadTransposed(const BufferView &array, Value row, unsigned inner,
                           unsigned outer) const;
  /// Given a value on the tile that has two axes swapped, returns it on this
  /// one.
  TileValue transpose(const Tile &swapped, TileValue value, unsigned one,
                      unsigned other) const;
  Value loadVector(const BufferView &array, Value row, int64_t vector) const;
  Value loadContiguous(const BufferView &array, Value offset,
                       int64_t vector) const;

  LoopBuilder &b;
  sweep::ScheduleAttr schedule;
  int64_t lanes;
  SmallVector<Value> origin;
  SmallVector<int64_t> shape;
  SmallVector<Value> numActive;
};

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_TILE_H
