//===- Tile.cpp - Arranging a tile's points in vectors --------------------===//

#include "Tile.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ew::codegen;

Tile Tile::with(unsigned axis, Value begin, int64_t size,
                Value numInside) const {
  Tile tile = *this;
  tile.place(axis, begin, size, numInside);
  return tile;
}

void Tile::place(unsigned axis, Value begin, int64_t size, Value numInside) {
  origin[axis] = begin;
  shape[axis] = size;
  numActive[axis] = size > 1 ? numInside : Value();
}

int64_t Tile::getSize(AxisSet axes) const {
  int64_t size = 1;
  for (auto [axis, extent] : llvm::enumerate(shape))
    size *= axes[axis] ? extent : 1;
  return size;
}

Value Tile::buildIsFirstToCover(AxisSet axes) const {
  Value distance = b.index(0);
  for (auto [axis, begin] : llvm::enumerate(origin))
    if (!axes[axis])
      distance = b.add(distance, begin);
  return b.isEqual(distance, 0);
}

int64_t Tile::getWidth(AxisSet axes) const {
  return std::min<int64_t>(
      lanes, static_cast<int64_t>(llvm::PowerOf2Ceil(getSize(axes))));
}

int64_t Tile::getNumVectors(AxisSet axes) const {
  return llvm::divideCeilSigned(getSize(axes), getWidth(axes));
}

VectorType Tile::getVectorType(AxisSet axes, Type elementType) const {
  return VectorType::get(getWidth(axes), elementType);
}

SmallVector<Tile::Point> Tile::getPoints(AxisSet axes, int64_t vector) const {
  SmallVector<Point> points;
  int64_t first = vector * getWidth(axes);
  for (int64_t flat :
       llvm::seq(first, std::min(first + getWidth(axes), getSize(axes)))) {
    Point &point = points.emplace_back(shape.size(), 0);
    for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(shape.size()))) {
      if (axes[axis]) {
        point[axis] = flat % shape[axis];
        flat /= shape[axis];
      }
    }
  }
  return points;
}

bool Tile::isMasked(AxisSet axes) const {
  return llvm::any_of(llvm::seq(shape.size()), [&](size_t axis) {
    return axes[axis] && numActive[axis];
  });
}

Value Tile::buildMask(AxisSet axes, int64_t vector) const {
  SmallVector<Point> points = getPoints(axes, vector);
  int64_t width = getWidth(axes);
  Value mask;
  if (std::ssize(points) < width) {
    SmallVector<bool> isUsed(points.size(), true);
    isUsed.resize(width, false);
    mask = arith::ConstantOp::create(b, b.getBoolVectorAttr(isUsed));
  }
  for (auto [axis, count] : llvm::enumerate(numActive)) {
    if (!axes[axis] || !count)
      continue;
    SmallVector<int32_t> coordinates(width, 0);
    for (auto [coordinate, point] : llvm::zip(coordinates, points))
      coordinate = static_cast<int32_t>(point[axis]);
    Value bound =
        splat(b.createOrFold<arith::IndexCastOp>(b.getI32Type(), count), axes)
            .vectors[0];
    Value isInside = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::slt,
        arith::ConstantOp::create(b, b.getI32VectorAttr(coordinates)), bound);
    mask = mask ? b.createOrFold<arith::AndIOp>(mask, isInside) : isInside;
  }
  return mask;
}

TileValue Tile::splat(Value scalar, AxisSet axes) const {
  Value vector = b.createOrFold<vector::BroadcastOp>(
      getVectorType(axes, scalar.getType()), scalar);
  return {axes, SmallVector<Value>(getNumVectors(axes), vector)};
}

Value Tile::gather(const TileValue &value, ArrayRef<Point> points,
                   int64_t width) const {
  SmallVector<int64_t> flats;
  for (const Point &point : points) {
    int64_t &flat = flats.emplace_back(0);
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (value.axes[axis])
        flat = flat * extent + point[axis];
  }
  flats.resize(width, flats.back());
  int64_t ownWidth = getWidth(value.axes);

  // An element that was loaded on its own is broadcast straight from memory.
  auto elements = value.vectors[flats[0] / ownWidth]
                      .getDefiningOp<vector::FromElementsOp>();
  if (elements && llvm::all_equal(flats))
    return vector::BroadcastOp::create(
        b, VectorType::get(width, elements.getType().getElementType()),
        elements.getElements()[flats[0] % ownWidth]);

  llvm::SmallSetVector<int64_t, 2> sources;
  for (int64_t flat : flats)
    sources.insert(flat / ownWidth);
  Value result;
  for (int64_t source : sources) {
    SmallVector<int64_t> shuffle, blend;
    for (int64_t lane : llvm::seq(width)) {
      shuffle.push_back(flats[lane] % ownWidth);
      blend.push_back(flats[lane] / ownWidth == source ? width + lane : lane);
    }
    Value vector = value.vectors[source];
    Value shuffled = b.createOrFold<vector::ShuffleOp>(vector, vector, shuffle);
    result = result ? vector::ShuffleOp::create(b, result, shuffled, blend)
                    : shuffled;
  }
  return result;
}

TileValue Tile::expand(const TileValue &value, AxisSet axes) const {
  axes |= value.axes;
  if (getSize(axes) == getSize(value.axes))
    return {axes, value.vectors};
  TileValue expanded = {axes, {}};
  for (int64_t vector : llvm::seq(getNumVectors(axes)))
    expanded.vectors.push_back(
        gather(value, getPoints(axes, vector), getWidth(axes)));
  return expanded;
}

/// Each round swaps the off-diagonal blocks of one size.
static void transposeSquare(LoopBuilder &b, MutableArrayRef<Value> rows) {
  int64_t width = std::ssize(rows);
  for (int64_t block = width / 2; block > 0; block /= 2) {
    SmallVector<int64_t> lower, upper;
    for (int64_t lane : llvm::seq(width)) {
      lower.push_back(lane & block ? width + lane - block : lane);
      upper.push_back(lane & block ? width + lane : lane + block);
    }
    for (int64_t index : llvm::seq(width)) {
      if (index & block)
        continue;
      Value first = rows[index], second = rows[index + block];
      rows[index] = vector::ShuffleOp::create(b, first, second, lower);
      rows[index + block] = vector::ShuffleOp::create(b, first, second, upper);
    }
  }
}

TileValue Tile::transpose(const Tile &swapped, TileValue value, unsigned one,
                          unsigned other) const {
  int64_t width = getWidth(value.axes);
  TileValue result = value;
  if (shape[one] != width || shape[other] % width) {
    for (auto [index, vector] : llvm::enumerate(result.vectors)) {
      SmallVector<Point> points =
          getPoints(value.axes, static_cast<int64_t>(index));
      for (Point &point : points)
        std::swap(point[one], point[other]);
      vector = swapped.gather(value, points, width);
    }
    return result;
  }

  // Squares that lay one below the other come to lie side by side.
  int64_t numSquares = shape[other] / width;
  for (int64_t square : llvm::seq(numSquares)) {
    auto rows = MutableArrayRef(value.vectors).slice(square * width, width);
    transposeSquare(b, rows);
    for (auto [row, vector] : llvm::enumerate(rows))
      result.vectors[row * numSquares + square] = vector;
  }
  return result;
}

TileValue Tile::foldByHalves(TileValue value, unsigned axis,
                             function_ref<Value(Value, Value)> combine) const {
  int64_t size = shape[axis];
  if (size == 1)
    return {value.axes.reset(axis), value.vectors};

  Tile half = with(axis, origin[axis], (size + 1) / 2);
  int64_t width = half.getWidth(value.axes);
  TileValue halved = {value.axes, {}};
  for (int64_t vector : llvm::seq(half.getNumVectors(value.axes))) {
    SmallVector<Point> points = half.getPoints(value.axes, vector);
    Value lower = gather(value, points, width);
    // The middle of an odd number of points has no partner.
    SmallVector<int64_t> blend = llvm::to_vector(llvm::seq(width));
    for (auto [point, lane] : llvm::zip(points, blend)) {
      if (point[axis] + half.shape[axis] < size)
        point[axis] += half.shape[axis];
      else
        lane += width;
    }
    Value combined = combine(lower, gather(value, points, width));
    halved.vectors.push_back(
        b.createOrFold<vector::ShuffleOp>(combined, lower, blend));
  }
  return half.foldByHalves(halved, axis, combine);
}
