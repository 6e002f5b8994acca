//===- CPUKernel.cpp - A function that computes one task ------------------===//

#include "CPUKernel.h"
#include "Codegen/Common/Reducers.h"

#include "edgewise/Dialect/EWRT/IR/EWRT.h"

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// An array this large does not stay in the caches. Such a result would evict
/// what the sweep reads, so it is written past them, which also saves fetching
/// its lines. The atomic updates that end a parallel loop order those stores
/// too, on every architecture.
constexpr int64_t kLargeBytes = 12 << 20;

CPUKernel::CPUKernel(const FeatureSpace &space, const Tiling &tiling,
                     SymbolTable &symbols, const Twine &name)
    : Kernel(space), tiling(tiling),
      function(func::FuncOp::create(op.getLoc(), name.str(),
                                    ewrt::getKernelType(op.getContext()))) {
  function.setPrivate();
  symbols.insert(function);
  b.setInsertionPointToStart(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));
  bindCaptures(ewrt::UnpackOp::create(
                   b, llvm::map_to_vector(getCaptures(op), getTypeInKernel),
                   function.getArgument(1))
                   .getResults());

  for (OpOperand &operand : op.getArrays()) {
    BufferView &array = arrays[op.getArrayNumber(operand)];
    if (op.isDpsInit(&operand) ? mayStream(operand) : array.elements != nullptr)
      array.isLarge = b.isLess(
          b.index(kLargeBytes * 8 / getStorageBits(array.elementType) - 1),
          b.dim(array.elements, 0));
  }
}

ValueRange CPUKernel::unpackTask(TypeRange types) {
  return ewrt::UnpackOp::create(b, types, function.getArgument(2)).getResults();
}

/// Returns whether whole tiles leave nothing of `axis` over.
bool CPUKernel::isCoveredExactly(unsigned axis) const {
  int64_t extent = space.getShape()[axis], step = tiling.steps[axis];
  return step == 1 || (ShapedType::isStatic(extent) && extent % step == 0);
}

/// Returns whether `output` is written in contiguous runs that each start at a
/// multiple of their size: the tiles of a row, or the rows of a transposed
/// tile.
bool CPUKernel::mayStream(OpOperand &output) {
  const BufferView &array = getArray(output);
  if (!tiling.blocks.empty())
    return array.innermostAxis && isCoveredExactly(*array.innermostAxis) &&
           tiling.steps[*array.innermostAxis] *
                   getStorageBits(array.elementType) >=
               kCacheLineBits;
  return op.getDomain(output) == Domain::Destination && !tiling.maskedAxis &&
         llvm::all_of(llvm::seq(space.getNumAxes()), [&](unsigned axis) {
           return !array.axes[axis] || isCoveredExactly(axis);
         });
}

void CPUKernel::buildReport(GuardOp guard, Value edge) {
  ewrt::ReportEdgeOp::create(b, guard.getLoc(), edge, guard.getMessage());
}

/// The accumulators lie in vector lanes.
TileValue CPUKernel::buildTreeFold(BodyEmitter &outer, FoldOp fold,
                                   unsigned axis) {
  AxisSet axes = space.getAxes(fold).set(axis);
  auto combineHalves = [&](Value left, Value right) {
    return combineVectors(b, fold.getKind(), left, right);
  };
  if (int64_t extent = space.getShape()[axis]; isWholeTree(extent)) {
    Tile whole = outer.getTile().with(axis, b.index(0), extent);
    return whole.foldByHalves(
        {axes, BodyEmitter(outer, whole, axis).get(fold.getValue(), axes)},
        axis, combineHalves);
  }

  Tile first = outer.getTile().with(axis, b.index(0), kTreeStep);
  TileValue total =
      splatIdentity(b, first, fold.getKind(), fold.getType(), axes);
  Value end = extents[axis], covered = b.floorTo(end, kTreeStep);
  buildReducingLoop(b, b.index(0), covered, kTreeStep, total,
                    [&](Value position) {
                      Tile tile = first.with(axis, position, kTreeStep);
                      BodyEmitter scope(outer, tile, axis);
                      accumulate(scope, fold, total);
                    });
  buildReducingLoop(b, covered, end, kTreeStep, total, [&](Value position) {
    Tile tile = first.with(axis, position, kTreeStep, b.sub(end, position));
    BodyEmitter scope(outer, tile, axis);
    TileValue before = total;
    accumulate(scope, fold, total);
    for (int64_t vector : llvm::seq(std::ssize(total.vectors)))
      total.vectors[vector] = arith::SelectOp::create(
          b, tile.buildMask(axes, vector), total.vectors[vector],
          before.vectors[vector]);
  });
  return first.foldByHalves(total, axis, combineHalves);
}

//===----------------------------------------------------------------------===//
// Loops over tiles
//===----------------------------------------------------------------------===//

void CPUKernel::coverAxis(unsigned axis, Value begin, Value end,
                          const Tile &tile, TileBuilder buildRest) {
  auto cover = [&](Value from, Value to, int64_t step, bool isMasked) {
    b.loop(from, to, step, [&](Value position) {
      Value numInside = isMasked ? b.sub(to, position) : Value();
      buildRest(tile.with(axis, position, step, numInside));
    });
  };
  int64_t step = tiling.steps[axis];
  Value covered = b.add(begin, b.floorTo(b.sub(end, begin), step));
  cover(begin, covered, step, /*isMasked=*/false);

  if (isCoveredExactly(axis))
    return;

  // What is left over: in masked vectors, as one smaller tile, or point by
  // point.
  if (tiling.maskedAxis == axis)
    cover(covered, end, op.getScheduleAttr().getLanes(), /*isMasked=*/true);
  else
    cover(covered, end,
          std::max<int64_t>(
              getConstantIntValue(b.sub(end, covered)).value_or(1), 1),
          /*isMasked=*/false);
}

void CPUKernel::coverAxesFrom(unsigned axis, const Box &box, const Tile &tile,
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

CPUKernel::Box CPUKernel::getBox(AxisSet axes) {
  Box box(space.getNumAxes());
  for (auto [axis, range] : llvm::enumerate(box))
    if (axes[axis])
      range = {b.index(0), extents[axis]};
  return box;
}

void CPUKernel::forEachTile(AxisSet axes, TileBuilder buildBody) {
  coverAxesFrom(0, getBox(axes), getFirstTile(), buildBody);
}

void CPUKernel::forEachTile(Value begin, Value end, TileBuilder buildBody) {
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

void CPUKernel::forEachTileOfBlock(Value number, TileBuilder buildBody) {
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
