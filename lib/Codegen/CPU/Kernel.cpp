//===- Kernel.cpp - A kernel function under construction ------------------===//

#include "Kernel.h"

#include "edgewise/Dialect/EWRT/EWRT.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// A result this large evicts what the sweep reads, and is gone itself before
/// it is read. It is written past the caches, which also saves fetching its
/// lines. The locked instructions that end a parallel loop order those stores.
constexpr int64_t kStreamingBytes = 12 << 20;

SmallVector<Value> mlir::ew::cpu::getCaptures(GenericOp op) {
  SetVector<Value> values;
  for (OpOperand &array : op.getArrays()) {
    if (auto iota = array.get().getDefiningOp<IotaOp>())
      values.insert_range(iota.getExtents());
    else
      values.insert(array.get());
  }
  values.insert_range(op.getExtents());
  getUsedValuesDefinedAbove(op.getRegion(), values);
  values.remove_if(
      [](Value value) { return matchPattern(value, m_Constant()); });
  return llvm::to_vector(values);
}

static int64_t getBytes(Value scalar) {
  return getStorageBits(scalar.getType()) / 8;
}

StateLayout::StateLayout(LoopBuilder &b, const FeatureSpace &space,
                         ValueRange extents)
    : bytes(b.index(0)) {
  auto reductions = space.getOp().getBody()->getOps<ReduceOp>();
  int64_t alignment = 1;
  for (Value reduction : reductions)
    alignment = std::max(alignment, getBytes(reduction));

  for (Value reduction : reductions) {
    byteOffsets[reduction] = bytes;
    Value size = buildSize(b, extents, space.getAxes(reduction));
    bytes = b.add(bytes, b.mul(size, getBytes(reduction)));
    if (getBytes(reduction) < alignment)
      bytes = b.floorTo(b.add(bytes, alignment - 1), alignment);
  }
}

//===----------------------------------------------------------------------===//
// Captures
//===----------------------------------------------------------------------===//

/// A vector of booleans in memory would be packed into bits.
static Type getUnpackedType(Value capture) {
  auto memref = dyn_cast<MemRefType>(capture.getType());
  if (!memref || !memref.getElementType().isInteger(1))
    return capture.getType();
  return memref.clone(IntegerType::get(capture.getContext(), 8));
}

Kernel::Kernel(const FeatureSpace &space, const Tiling &tiling,
               SymbolTable &symbols, const Twine &name)
    : op(space.getOp()), space(space), tiling(tiling),
      b(op.getLoc(), op.getContext()),
      function(func::FuncOp::create(op.getLoc(), name.str(),
                                    ewrt::getKernelType(op.getContext()))) {
  function.setPrivate();
  symbols.insert(function);
  b.setInsertionPointToStart(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));

  SmallVector<Value> captures = getCaptures(op);
  captured.map(captures, ewrt::UnpackOp::create(
                             b, llvm::map_to_vector(captures, getUnpackedType),
                             function.getArgument(1))
                             .getResults());
  for (Value extent : op.getExtents())
    ownExtents.push_back(getCaptured(extent));
  extents = space.buildExtents(b, ownExtents);
  for (OpOperand &operand : op.getArrays())
    arrays.push_back(viewOperand(operand));
}

ValueRange Kernel::unpackTask(TypeRange types) {
  return ewrt::UnpackOp::create(b, types, function.getArgument(2)).getResults();
}

Value Kernel::getCaptured(Value value) {
  if (Value unpacked = captured.lookupOrNull(value))
    return unpacked;
  return b.clone(*value.getDefiningOp())->getResult(0);
}

/// Returns whether the tiles of a row along `axes` are contiguous and equally
/// large, so that each starts at a multiple of their size.
bool Kernel::hasEqualTiles(AxisSet axes) const {
  return !tiling.maskedAxis &&
         llvm::all_of(llvm::seq(space.getNumAxes()), [&](unsigned axis) {
           return !axes[axis] ||
                  space.getShape()[axis] % tiling.steps[axis] == 0;
         });
}

Array Kernel::viewOperand(OpOperand &operand) {
  Access access(op.getAccess(operand));
  auto iota = operand.get().getDefiningOp<IotaOp>();
  Value memref = iota ? Value() : getCaptured(operand.get());
  auto getOwnExtent = [&](size_t axis) {
    return iota ? getCaptured(iota.getExtents()[axis])
                : b.dim(memref, static_cast<int64_t>(axis));
  };

  Array array;
  array.elementType = getElementTypeOrSelf(operand.get());
  array.axes = space.getAxes(access);
  array.strides.resize(space.getNumAxes());
  if (access.stretch.none())
    array.innermostAxis = space.findInnermostAxis(access);
  Value stride = b.index(1);
  for (size_t position : llvm::reverse(llvm::seq(access.axes.size()))) {
    int own = access.axes[position];
    if (own == kUnit)
      continue;
    Value extent = access.stretch[own]
                       ? getOwnExtent(access.getNumRowAxes() + position)
                       : ownExtents[own];
    if (std::optional<unsigned> axis = space.findAxis(own)) {
      array.strides[*axis] = stride;
      if (access.stretch[own]) {
        Value stretches = b.isEqual(extent, 1);
        array.strides[*axis] =
            b.createOrFold<arith::SelectOp>(stretches, b.index(0), stride);
        if (isOneInteger(stride)) {
          array.stretchesLast = stretches;
          array.lastAxis = *axis;
        }
      }
    }
    stride = b.mul(stride, extent);
  }
  array.rowStride = stride;
  if (iota)
    return array;

  Value size = access.getNumRowAxes() ? b.mul(getOwnExtent(0), stride) : stride;
  if (op.isDpsInit(&operand) && access.domain == Domain::Destination &&
      hasEqualTiles(array.axes))
    array.isLarge = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::uge, size,
        b.index(kStreamingBytes * 8 / getStorageBits(array.elementType)));
  array.elements = memref::ReinterpretCastOp::create(
      b, MemRefType::get(ShapedType::kDynamic, getElementTypeOrSelf(memref)),
      memref,
      /*offset=*/b.getIndexAttr(0), OpFoldResult(size),
      /*strides=*/OpFoldResult(b.getIndexAttr(1)));
  return array;
}

DenseMap<Value, Array> Kernel::viewStates(Value states) {
  StateLayout layout(b, space, extents);
  DenseMap<Value, Array> views;
  for (Value reduction : op.getBody()->getOps<ReduceOp>()) {
    auto toElements = [&](Value bytes) {
      return b.createOrFold<arith::DivUIOp>(bytes,
                                            b.index(getBytes(reduction)));
    };
    Value offset = layout.byteOffsets[reduction];
    Array &array = views[reduction];
    array.elementType = reduction.getType();
    array.elements = memref::ViewOp::create(
        b, MemRefType::get(ShapedType::kDynamic, reduction.getType()), states,
        offset, toElements(b.sub(b.dim(states, 0), offset)));
    array.rowStride = toElements(layout.bytes);
    array.axes = space.getAxes(reduction);
    for (unsigned axis : llvm::seq(space.getNumAxes()))
      array.strides.push_back(
          buildSize(b, extents, array.axes >> (axis + 1) << (axis + 1)));
  }
  return views;
}

//===----------------------------------------------------------------------===//
// Loops over tiles
//===----------------------------------------------------------------------===//

void Kernel::coverAxis(unsigned axis, Value begin, Value end, const Tile &tile,
                       TileBuilder buildRest) {
  auto cover = [&](Value from, Value to, int64_t step, bool isMasked) {
    b.loop(from, to, step, [&](Value position) {
      Value numInside = isMasked ? b.sub(to, position) : Value();
      buildRest(tile.with(axis, position, step, numInside));
    });
  };
  int64_t step = tiling.steps[axis];
  Value covered = b.add(begin, b.floorTo(b.sub(end, begin), step));
  cover(begin, covered, step, /*isMasked=*/false);

  // What is left over: in masked vectors, as one smaller tile, or point by
  // point.
  if (tiling.maskedAxis == axis)
    cover(covered, end, op.getScheduleAttr().getLanes(), /*isMasked=*/true);
  else if (step > 1)
    cover(covered, end,
          std::max<int64_t>(
              getConstantIntValue(b.sub(end, covered)).value_or(1), 1),
          /*isMasked=*/false);
}

void Kernel::coverAxesFrom(unsigned axis, const Box &box, const Tile &tile,
                           TileBuilder buildBody) {
  if (axis == space.getNumAxes())
    return buildBody(tile);
  auto buildRest = [&](const Tile &inner) {
    coverAxesFrom(axis + 1, box, inner, buildBody);
  };
  if (auto [begin, end] = box[axis]; begin)
    coverAxis(axis, begin, end, tile, buildRest);
  else
    buildRest(tile);
}

Kernel::Box Kernel::getBox(AxisSet axes) {
  Box box(space.getNumAxes());
  for (auto [axis, range] : llvm::enumerate(box))
    if (axes[axis])
      range = {b.index(0), extents[axis]};
  return box;
}

void Kernel::forEachTile(AxisSet axes, TileBuilder buildBody) {
  coverAxesFrom(0, getBox(axes), getFirstTile(), buildBody);
}

void Kernel::forEachTile(Value begin, Value end, TileBuilder buildBody) {
  Box box = getBox(space.getFreeAxes());
  box.front() = {begin, end};
  coverAxesFrom(0, box, getFirstTile(), buildBody);
}

SmallVector<Value> mlir::ew::cpu::countBlocks(LoopBuilder &b,
                                              const Tiling &tiling,
                                              ValueRange extents) {
  return llvm::map_to_vector(llvm::seq(tiling.blocks.size()), [&](size_t axis) {
    return b.ceilDiv(extents[axis], tiling.blocks[axis]);
  });
}

void Kernel::forEachTileOfBlock(Value number, TileBuilder buildBody) {
  SmallVector<Value> coordinates =
      b.delinearize(number, countBlocks(b, tiling, extents));
  Box box;
  for (auto [coordinate, size, extent] :
       llvm::zip_equal(coordinates, tiling.blocks, extents)) {
    Value begin = b.mul(coordinate, size);
    box.emplace_back(begin, b.min(b.add(begin, size), extent));
  }
  coverAxesFrom(0, box, getFirstTile(), buildBody);
}
