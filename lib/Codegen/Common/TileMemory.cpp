//===- TileMemory.cpp - Loading and storing tiles -------------------------===//

#include "Tile.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ew::codegen;

/// Booleans are stored as bytes.
static Type getStoredType(const BufferView &array) {
  return array.elements ? getElementTypeOrSelf(array.elements)
                        : array.elementType;
}

/// Returns how far each point lies from the first in `array`, if that is
/// static.
static std::optional<SmallVector<int64_t>>
getDistances(const BufferView &array, ArrayRef<SmallVector<int64_t>> points) {
  SmallVector<int64_t> distances;
  for (ArrayRef<int64_t> point : points) {
    int64_t &distance = distances.emplace_back(0);
    for (auto [axis, coordinate] : llvm::enumerate(point)) {
      if (coordinate == points.front()[axis])
        continue;
      std::optional<int64_t> stride = getConstantIntValue(array.strides[axis]);
      if (!stride)
        return std::nullopt;
      distance += (coordinate - points.front()[axis]) * *stride;
    }
  }
  return distances;
}

/// Returns a power of two, up to `most`, that divides `value`.
static int64_t findDivisor(Value value, int64_t most) {
  if (std::optional<int64_t> known = getConstantIntValue(value))
    return std::gcd(*known, most);
  if (Operation *op = value.getDefiningOp();
      isa_and_present<arith::AddIOp, arith::MinUIOp>(op))
    return findDivisor(op->getOperand(0), findDivisor(op->getOperand(1), most));
  if (auto product = value.getDefiningOp<arith::MulIOp>()) {
    int64_t right = findDivisor(product.getRhs(), most);
    return right == most ? most
                         : right * findDivisor(product.getLhs(), most / right);
  }
  return 1;
}

/// Returns the bytes that the element at `offset` is known to be aligned to.
static std::optional<uint64_t> findAlignment(const BufferView &array,
                                             Value offset) {
  if (!array.alignment)
    return std::nullopt;
  int64_t bytes = getStorageBits(array.elementType) / 8;
  return bytes * findDivisor(offset, array.alignment / bytes);
}

/// With `clamps`, a point that is masked off is replaced by one that exists.
Value Tile::buildOffset(const BufferView &array, Value row, const Point &point,
                        bool clamps) const {
  Value offset = row ? b.mul(row, array.rowStride) : b.index(0);
  Value within = b.index(array.offset);
  for (auto [axis, first] : llvm::enumerate(origin)) {
    if (!array.axes[axis])
      continue;
    Value coordinate = b.index(point[axis]);
    if (clamps && numActive[axis])
      coordinate = b.createOrFold<arith::MinSIOp>(coordinate,
                                                  b.add(numActive[axis], -1));
    offset = b.add(offset, b.mul(first, array.strides[axis]));
    within = b.add(within, b.mul(coordinate, array.strides[axis]));
  }
  return b.add(offset, within);
}

/// Loads the one or two aligned vectors that a vector lies in, and shifts it
/// into place. A GPU would otherwise load each element on its own.
static Value loadAcrossAlignment(LoopBuilder &b, const BufferView &array,
                                 Value offset, VectorType type) {
  int64_t width = type.getNumElements();
  auto loadAround = [&](Value element) {
    auto load = vector::LoadOp::create(b, type, array.elements,
                                       b.floorTo(element, width));
    load.setAlignment(array.alignment);
    return load;
  };
  Value low = loadAround(offset), high = loadAround(b.add(offset, width - 1));
  auto take = [&](Value first, Value second, int64_t begin, int64_t size) {
    return vector::ShuffleOp::create(
        b, first, second, llvm::to_vector(llvm::seq(begin, begin + size)));
  };
  Value window = take(low, high, 0, 2 * width - 1);
  for (int64_t step = width / 2; step > 0; step /= 2) {
    Value stays = b.isEqual(arith::AndIOp::create(b, offset, b.index(step)), 0);
    Value unshifted = take(window, window, 0, width + step - 1);
    window = arith::SelectOp::create(
        b, stays, unshifted, take(window, window, step, width + step - 1));
  }
  return window;
}

Value Tile::loadContiguous(const BufferView &array, Value offset,
                           int64_t vector) const {
  VectorType type = getVectorType(array.axes, getStoredType(array));
  Value mask = buildMask(array.axes, vector);
  if (!mask) {
    constexpr int64_t kWordBytes = 4;
    if (getStorageBits(array.elementType) == 8 * kWordBytes &&
        type.getNumElements() * kWordBytes == array.alignment &&
        findAlignment(array, offset) == kWordBytes)
      return loadAcrossAlignment(b, array, offset, type);
    auto load = vector::LoadOp::create(b, type, array.elements, offset);
    load.setAlignment(findAlignment(array, offset));
    return load;
  }

  // Without predication only elements of 32 bits or more have masked loads.
  if (isMasked(array.axes) || schedule.getPredicated() ||
      getStorageBits(array.elementType) >= 32)
    return vector::MaskedLoadOp::create(
        b, type, array.elements, offset, mask,
        arith::ConstantOp::create(b, b.getZeroAttr(type)));
  int64_t used = std::ssize(getPoints(array.axes, vector));
  Value narrow = vector::LoadOp::create(
      b, VectorType::get(used, type.getElementType()), array.elements, offset);
  auto lanes = llvm::to_vector(llvm::seq(used));
  lanes.resize(type.getNumElements(), used - 1);
  return vector::ShuffleOp::create(b, narrow, narrow, lanes);
}

Value Tile::loadVector(const BufferView &array, Value row,
                       int64_t vector) const {
  SmallVector<Point> points = getPoints(array.axes, vector);
  VectorType type = getVectorType(array.axes, getStoredType(array));
  std::optional<SmallVector<int64_t>> distances = getDistances(array, points);
  auto toElement = [&](Value offset) -> Value {
    if (array.elements)
      return memref::LoadOp::create(b, array.elements, offset);
    return arith::IndexCastOp::create(b, array.elementType, offset);
  };

  if (distances && !array.elements) {
    distances->resize(type.getNumElements());
    Value first = toElement(buildOffset(array, row, points.front()));
    return arith::AddIOp::create(
        b, splat(first, array.axes).vectors.front(),
        arith::ConstantOp::create(b, b.getI64VectorAttr(*distances)));
  }
  if (distances && llvm::equal(*distances, llvm::seq(std::ssize(points))))
    return loadContiguous(array, buildOffset(array, row, points.front()),
                          vector);

  auto elements = llvm::map_to_vector(points, [&](const Point &point) {
    return toElement(buildOffset(array, row, point, /*clamps=*/true));
  });
  elements.resize(type.getNumElements(), elements.back());
  return vector::FromElementsOp::create(b, type, elements);
}

/// Loads along `inner`, as the array is stored, and then reorders the vectors.
TileValue Tile::loadTransposed(const BufferView &array, Value row,
                               unsigned inner, unsigned outer) const {
  Tile swapped = *this;
  std::swap(swapped.origin[inner], swapped.origin[outer]);
  std::swap(swapped.shape[inner], swapped.shape[outer]);
  std::swap(swapped.numActive[inner], swapped.numActive[outer]);
  BufferView stored = array;
  std::swap(stored.strides[inner], stored.strides[outer]);
  stored.innermostAxis = outer;

  // The hardware follows only a few of the tile's many streams.
  if (int64_t distance = schedule.getPrefetch();
      distance && shape[inner] == getWidth(array.axes)) {
    Point ahead(shape.size(), 0);
    ahead[inner] = distance;
    for (; ahead[outer] < shape[outer]; ++ahead[outer])
      memref::PrefetchOp::create(
          b, array.elements, buildOffset(array, row, ahead), /*isWrite=*/false,
          /*localityHint=*/2, /*isDataCache=*/true);
  }
  return transpose(swapped, swapped.load(stored, row), inner, outer);
}

TileValue Tile::load(const BufferView &array, Value row) const {
  auto spanned = llvm::filter_to_vector(
      llvm::seq<unsigned>(shape.size()),
      [&](unsigned axis) { return array.axes[axis] && shape[axis] > 1; });
  if (array.elements && spanned.size() == 2 &&
      array.innermostAxis == spanned[0])
    return loadTransposed(array, row, spanned[0], spanned[1]);

  auto loadVectors = [&](const BufferView &array) {
    return llvm::map_to_vector(
        llvm::seq(getNumVectors(array.axes)), [&](int64_t index) {
          Value vector = loadVector(array, row, index);
          if (getStoredType(array) == array.elementType)
            return vector;
          return b.createOrFold<arith::TruncIOp>(
              getVectorType(array.axes, array.elementType), vector);
        });
  };
  if (!array.stretchesLast || shape[array.lastAxis] == 1)
    return {array.axes, loadVectors(array)};

  // A stride that is 0 or 1 only at run time would make every load a gather.
  return {array.axes, b.branch(array.stretchesLast, [&](bool stretches) {
            BufferView known = array;
            known.strides[array.lastAxis] = b.index(1);
            known.axes[array.lastAxis] = !stretches;
            return expand({known.axes, loadVectors(known)}, array.axes).vectors;
          })};
}

bool Tile::coversWholeLines(const BufferView &array) const {
  int64_t lineSize = kCacheLineBits / getStorageBits(array.elementType);
  if (isMasked(array.axes) || lineSize % getWidth(array.axes))
    return false;
  if (array.innermostAxis && shape[*array.innermostAxis] % lineSize == 0)
    return true;
  std::optional<int64_t> rowSize = getConstantIntValue(array.rowStride);
  return rowSize && *rowSize % getSize(array.axes) == 0 &&
         getSize(array.axes) % lineSize == 0;
}

void Tile::store(const TileValue &value, const BufferView &array, Value row,
                 bool streams) const {
  int64_t index = 0;
  for (Value vector : expand(value, array.axes).vectors) {
    SmallVector<Point> points = getPoints(array.axes, index);
    Value offset = buildOffset(array, row, points.front());
    Value mask = buildMask(array.axes, index++);
    if (getStoredType(array) != array.elementType)
      vector = arith::ExtUIOp::create(
          b, getVectorType(array.axes, getStoredType(array)), vector);
    // LLVM 22 turns a masked store of one lane into a scalar one, and forgets a
    // truncation that it has folded into it.
    if (DenseElementsAttr lanes;
        mask && matchPattern(mask, m_Constant(&lanes)) &&
        llvm::count(lanes.getValues<bool>(), true) == 1) {
      memref::StoreOp::create(b, vector::ExtractOp::create(b, vector, 0),
                              array.elements, offset);
      continue;
    }
    if (mask && (isMasked(array.axes) || schedule.getPredicated())) {
      vector::MaskedStoreOp::create(b, array.elements, offset, mask, vector);
      continue;
    }
    // A few narrower stores beat AVX2's masked one.
    if (mask)
      vector = vector::ShuffleOp::create(
          b, vector, vector, llvm::to_vector(llvm::seq(std::ssize(points))));
    auto op = vector::StoreOp::create(b, vector, array.elements, offset);
    op.setAlignment(findAlignment(array, offset));
    if (streams) {
      op.setNontemporal(true);
      op.setAlignment(getWidth(array.axes) * getStorageBits(array.elementType) /
                      8);
    }
  }
}

void Tile::prefetch(const BufferView &array, Value row, int64_t size,
                    bool isWrite, bool isFar) const {
  Value first = buildOffset(array, row, Point(shape.size(), 0));
  int64_t lineSize = kCacheLineBits / getStorageBits(array.elementType);
  SmallVector<int64_t> elements;
  for (int64_t element = 0; element < size; element += lineSize)
    elements.push_back(element);
  // Unless rows and lines divide each other, a row may reach into one more.
  if (size % lineSize && lineSize % size)
    elements.push_back(size - 1);
  for (int64_t element : elements)
    memref::PrefetchOp::create(
        b, array.elements, b.add(first, element), isWrite,
        /*localityHint=*/isFar ? 2 : 3, /*isDataCache=*/true);
}
