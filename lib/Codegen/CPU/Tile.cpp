//===- Tile.cpp - Features held in vector registers -----------------------===//

#include "Tile.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ew::cpu;

constexpr int64_t kCacheLineBits = 512;

/// A dynamic extent gets tiles of at most this many vectors, since what they
/// leave over is covered one vector, and so one pass over the edges, at a time.
constexpr int64_t kMaxDynamicVectors = 4;

//===----------------------------------------------------------------------===//
// Tiling
//===----------------------------------------------------------------------===//

void Tile::forEach(LoopBuilder &b, const FeatureSpace &space,
                   ValueRange extents, AxisSet axes,
                   sweep::ScheduleAttr schedule,
                   function_ref<void(const Tile &)> buildBody) {
  SmallVector<int64_t> staticShape(space.getShape());
  for (auto [axis, extent] : llvm::enumerate(staticShape))
    extent = axes[axis] ? extent : 1;
  if (llvm::is_contained(staticShape, 0))
    return;

  // Take whole axes from the inside out, for as long as they fit.
  Tile tile(b, schedule, space.getNumAxes());
  int64_t room = int64_t{schedule.getLanes()} * schedule.getVectors();
  unsigned numOuter = space.getNumAxes();
  for (; numOuter > 0; --numOuter) {
    int64_t extent = staticShape[numOuter - 1];
    if (ShapedType::isDynamic(extent) || extent > room)
      break;
    tile.shape[numOuter - 1] = extent;
    room /= extent;
  }
  if (numOuter == 0)
    return buildBody(tile);

  OpBuilder::InsertionGuard guard(b);
  unsigned cut = numOuter - 1;
  for (unsigned axis : llvm::seq(cut)) {
    if (!axes[axis])
      continue;
    auto loop = scf::ForOp::create(b, b.index(0), extents[axis], b.index(1));
    b.setInsertionPointToStart(loop.getBody());
    tile.origin[axis] = loop.getInductionVar();
  }
  tile.cutAxis(cut, staticShape[cut], extents[cut], buildBody);
}

void Tile::cutAxis(unsigned axis, int64_t staticExtent, Value extent,
                   function_ref<void(const Tile &)> buildBody) const {
  Tile tile = *this;
  auto cover = [&](Value begin, Value end, int64_t step, bool isMasked) {
    tile.shape[axis] = step;
    b.loop(begin, end, step, [&](Value position) {
      tile.origin[axis] = position;
      if (isMasked)
        tile.numActive =
            arith::MinUIOp::create(b, b.sub(end, position), b.index(step));
      buildBody(tile);
    });
  };
  int64_t lanes = schedule.getLanes();
  int64_t vectors = schedule.getVectors();

  if (ShapedType::isStatic(staticExtent)) {
    int64_t inner = getSize(AxisSet().set());
    int64_t step = lanes * vectors / inner;
    // Fill whole vectors where that is possible.
    if (int64_t granule = lanes / std::gcd(lanes, inner); step >= granule)
      step -= step % granule;
    int64_t rest = staticExtent % step;
    Value covered = b.index(staticExtent - rest);
    cover(b.index(0), covered, step, /*isMasked=*/false);
    if (rest > 0)
      cover(covered, extent, rest, /*isMasked=*/false);
  } else if (axis + 1 < shape.size()) {
    cover(b.index(0), extent, 1, /*isMasked=*/false);
  } else {
    int64_t step = lanes * std::min(vectors, kMaxDynamicVectors);
    Value covered = b.floorTo(extent, step);
    cover(b.index(0), covered, step, /*isMasked=*/false);
    cover(covered, extent, lanes, /*isMasked=*/true);
  }
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

int64_t Tile::getSize(AxisSet axes) const {
  int64_t size = 1;
  for (auto [axis, extent] : llvm::enumerate(shape))
    size *= axes[axis] ? extent : 1;
  return size;
}

int64_t Tile::getWidth(AxisSet axes) const {
  return std::min<int64_t>(
      schedule.getLanes(),
      static_cast<int64_t>(llvm::PowerOf2Ceil(getSize(axes))));
}

int64_t Tile::getNumVectors(AxisSet axes) const {
  return llvm::divideCeilSigned(getSize(axes), getWidth(axes));
}

int64_t Tile::getNumLanesUsed(AxisSet axes, int64_t vector) const {
  return std::min(getWidth(axes), getSize(axes) - vector * getWidth(axes));
}

VectorType Tile::getVectorType(AxisSet axes, Type elementType) const {
  return VectorType::get(getWidth(axes), elementType);
}

Value Tile::buildMask(AxisSet axes, int64_t vector) const {
  int64_t width = getWidth(axes);
  int64_t used = getNumLanesUsed(axes, vector);
  if (used < width) {
    SmallVector<bool> mask(used, true);
    mask.resize(width, false);
    return arith::ConstantOp::create(b, b.getBoolVectorAttr(mask));
  }
  if (!numActive || width == 1)
    return nullptr;
  auto lanes = llvm::to_vector(llvm::seq(static_cast<int32_t>(width)));
  Value bound = arith::IndexCastOp::create(b, b.getI32Type(), numActive);
  Value indices = arith::ConstantOp::create(b, b.getI32VectorAttr(lanes));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, indices,
                               splat(bound, axes).vectors.front());
}

TileValue Tile::splat(Value scalar, AxisSet axes) const {
  Value vector = b.createOrFold<vector::BroadcastOp>(
      getVectorType(axes, scalar.getType()), scalar);
  return {axes, SmallVector<Value>(getNumVectors(axes), vector)};
}

/// Returns a vector whose lanes hold the given points of `value`.
Value Tile::shuffle(const TileValue &value, ArrayRef<int64_t> points) const {
  int64_t width = getWidth(value.axes);
  llvm::SmallSetVector<int64_t, 2> sources;
  for (int64_t point : points)
    sources.insert(point / width);

  Value result;
  for (int64_t source : sources) {
    SmallVector<int64_t> pick, blend;
    for (auto [lane, point] : llvm::enumerate(points)) {
      pick.push_back(point % width);
      blend.push_back(static_cast<int64_t>(
          point / width == source ? points.size() + lane : lane));
    }
    Value vector = value.vectors[source];
    Value picked = b.createOrFold<vector::ShuffleOp>(vector, vector, pick);
    result =
        result ? vector::ShuffleOp::create(b, result, picked, blend) : picked;
  }
  return result;
}

TileValue Tile::expand(const TileValue &value, AxisSet axes) const {
  axes |= value.axes;
  int64_t size = getSize(axes);
  if (size == getSize(value.axes))
    return {axes, value.vectors};

  auto findSourcePoint = [&](int64_t point) {
    int64_t source = 0, stride = 1;
    for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(shape.size()))) {
      if (value.axes[axis]) {
        source += point % shape[axis] * stride;
        stride *= shape[axis];
      }
      point /= axes[axis] ? shape[axis] : 1;
    }
    return source;
  };
  TileValue expanded = {axes, {}};
  int64_t width = getWidth(axes);
  for (int64_t first = 0; first < size; first += width) {
    SmallVector<int64_t> points;
    for (int64_t point : llvm::seq(first, first + width))
      points.push_back(findSourcePoint(std::min(point, size - 1)));
    expanded.vectors.push_back(shuffle(value, points));
  }
  return expanded;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static Type getElementType(const Array &array) {
  return cast<MemRefType>(array.elements.getType()).getElementType();
}

Value Tile::buildOffset(const Array &array, Value row) const {
  Value offset = b.index(0);
  for (auto [axis, position] : llvm::enumerate(origin))
    if (array.axes[axis])
      offset = b.add(offset, b.mul(position, array.strides[axis]));
  return row ? b.add(b.mul(row, array.rowStride), offset) : offset;
}

Value Tile::loadVector(const Array &array, Value offset, int64_t vector) const {
  VectorType type = getVectorType(array.axes, getElementType(array));
  offset = b.add(offset, vector * type.getNumElements());
  Value mask = buildMask(array.axes, vector);
  if (!mask)
    return vector::LoadOp::create(b, type, array.elements, offset);

  // Without predication only elements of 32 bits or more have masked loads.
  int64_t used = getNumLanesUsed(array.axes, vector);
  if (numActive || schedule.getPredicated() ||
      type.getElementTypeBitWidth() >= 32)
    return vector::MaskedLoadOp::create(
        b, type, array.elements, offset, mask,
        arith::ConstantOp::create(b, b.getZeroAttr(type)));
  Value narrow = vector::LoadOp::create(
      b, VectorType::get(used, type.getElementType()), array.elements, offset);
  auto lanes = llvm::to_vector(llvm::seq(used));
  lanes.resize(type.getNumElements(), used - 1);
  return vector::ShuffleOp::create(b, narrow, narrow, lanes);
}

TileValue Tile::load(const Array &array, Value row) const {
  Value offset = buildOffset(array, row);
  auto loadVectors = [&](bool isStretched) {
    if (isStretched)
      return splat(memref::LoadOp::create(b, array.elements, offset),
                   array.axes)
          .vectors;
    return llvm::map_to_vector(
        llvm::seq(getNumVectors(array.axes)),
        [&](int64_t vector) { return loadVector(array, offset, vector); });
  };
  if (array.stretchesInnermost)
    return {array.axes, b.branch(array.stretchesInnermost, loadVectors)};
  return {array.axes, loadVectors(/*isStretched=*/false)};
}

void Tile::store(const TileValue &value, const Array &array, Value row) const {
  Value first = buildOffset(array, row);
  int64_t index = 0;
  for (Value vector : expand(value, array.axes).vectors) {
    Value offset = b.add(first, index * getWidth(array.axes));
    Value mask = buildMask(array.axes, index);
    int64_t used = getNumLanesUsed(array.axes, index++);
    if (mask && (numActive || schedule.getPredicated())) {
      vector::MaskedStoreOp::create(b, array.elements, offset, mask, vector);
      continue;
    }
    // A few narrower stores beat AVX2's masked one.
    if (mask)
      vector = vector::ShuffleOp::create(b, vector, vector,
                                         llvm::to_vector(llvm::seq(used)));
    vector::StoreOp::create(b, vector, array.elements, offset);
  }
}

void Tile::prefetch(const Array &array, Value row, bool isWrite) const {
  Value first = buildOffset(array, row);
  int64_t size = getSize(array.axes);
  int64_t lineSize =
      kCacheLineBits / getElementType(array).getIntOrFloatBitWidth();
  SmallVector<int64_t> elements;
  for (int64_t element = 0; element < size; element += lineSize)
    elements.push_back(element);
  // Unless rows and lines divide each other, a row may reach into one more.
  if (size % lineSize && lineSize % size)
    elements.push_back(size - 1);
  for (int64_t element : elements)
    memref::PrefetchOp::create(b, array.elements, b.add(first, element),
                               isWrite,
                               /*localityHint=*/3, /*isDataCache=*/true);
}
