//===- TreeFolds.cpp - Folds that threads share ---------------------------===//
//
// A tree fold halves its terms, so it combines them by the bits of their
// positions, from the highest down. A position's high bits are a thread's turn,
// its middle bits are the thread, and its low bits are a lane of a vector.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Common/Reducers.h"
#include "GPUKernel.h"

#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

Value GPUKernel::shuffle(Value scalar, Value source) {
  Type type = scalar.getType(), i32 = b.getI32Type();
  unsigned width = type.getIntOrFloatBitWidth();
  Type integer = b.getIntegerType(width);
  Value bits = b.createOrFold<arith::BitcastOp>(integer, scalar);
  Value lane = arith::IndexCastOp::create(b, i32, b.add(firstLane, source));

  // `gpu.shuffle` cannot name a part of a warp other than its first lanes.
  auto exchange = [&](Value word) -> Value {
    return NVVM::ShflOp::create(
        b, i32, laneMask, word, lane,
        arith::ConstantIntOp::create(b, kEwrtWarpSize - 1, 32),
        NVVM::ShflKind::idx, UnitAttr());
  };
  if (width < 32) {
    bits = arith::TruncIOp::create(
        b, integer, exchange(arith::ExtUIOp::create(b, i32, bits)));
  } else if (width == 32) {
    bits = exchange(bits);
  } else {
    Value shift = arith::ConstantIntOp::create(b, 32, 64);
    auto exchangeLow = [&](Value wide) {
      return arith::ExtUIOp::create(
          b, integer, exchange(arith::TruncIOp::create(b, i32, wide)));
    };
    Value high = exchangeLow(arith::ShRUIOp::create(b, bits, shift));
    high = arith::ShLIOp::create(b, high, shift);
    bits = arith::OrIOp::create(b, high, exchangeLow(bits));
  }
  return b.createOrFold<arith::BitcastOp>(type, bits);
}

Value GPUKernel::shuffleVector(Value vector, Value source) {
  auto type = cast<VectorType>(vector.getType());
  return vector::FromElementsOp::create(
      b, type,
      llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t index) {
        return shuffle(vector::ExtractOp::create(b, vector, index), source);
      }));
}

/// Builds this thread's accumulators of `fold`: the threads that share it take
/// turns. They are an array, so that the term is built once; LLVM unrolls the
/// loops, and keeps them in registers, unless that would be too much code.
SmallVector<Value> GPUKernel::buildPartialFold(BodyEmitter &outer, FoldOp fold,
                                               unsigned axis) {
  AxisSet axes = space.getAxes(fold).set(axis);
  int64_t extent = space.getShape()[axis], width = map.getFoldWidth(fold);
  int64_t lanes = map.getFoldVectorSize(fold);
  int64_t size = getTreeWidth(extent) / width / lanes;
  auto getTile = [&](Value position) {
    Tile tile = outer.getTile().with(axis, position, lanes);
    if (lanes > 1)
      tile.setLanes(lanes);
    return tile;
  };
  Tile any = getTile(b.index(0));
  Value partials;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&function.front());
    partials = memref::AllocaOp::create(
        b, MemRefType::get(size, any.getVectorType(axes, fold.getType())));
  }
  auto forEachSlot = [&](function_ref<void(Value)> buildBody) {
    b.loop(b.index(0), b.index(size), 1, buildBody);
  };
  auto getPosition = [&](Value step, Value slot) {
    Value own = b.add(b.mul(slot, width), b.rem(member, width));
    return b.add(b.mul(step, kTreeStep), b.mul(own, lanes));
  };

  if (isWholeTree(extent)) {
    forEachSlot([&](Value slot) {
      Tile tile = getTile(getPosition(b.index(0), slot));
      memref::StoreOp::create(
          b, BodyEmitter(outer, tile, axis).get(fold.getValue(), axes)[0],
          partials, slot);
    });
  } else {
    TileValue identity =
        splatIdentity(b, any, fold.getKind(), fold.getType(), axes);
    forEachSlot([&](Value slot) {
      memref::StoreOp::create(b, identity.vectors[0], partials, slot);
    });
    b.loop(b.index(0), b.ceilDiv(extents[axis], kTreeStep), 1, [&](Value step) {
      forEachSlot([&](Value slot) {
        Value position = getPosition(step, slot);
        b.when(b.isLess(position, extents[axis]), true, [&] {
          Tile tile = getTile(position);
          BodyEmitter scope(outer, tile, axis);
          TileValue total = {axes, {memref::LoadOp::create(b, partials, slot)}};
          accumulate(scope, fold, total);
          memref::StoreOp::create(b, total.vectors[0], partials, slot);
        });
      });
    });
  }

  SmallVector<Value> points;
  for (int64_t slot : llvm::seq(size)) {
    Value vector = memref::LoadOp::create(b, partials, b.index(slot));
    for (int64_t lane : llvm::seq(lanes))
      points.push_back(lanes == 1 ? vector
                                  : vector::ShuffleOp::create(b, vector, vector,
                                                              ArrayRef(lane)));
  }
  return points;
}

/// Folds the upper half of `terms` into the lower, until `count` are left.
static void halve(LoopBuilder &b, FoldOp fold, SmallVector<Value> &terms,
                  size_t count) {
  while (terms.size() > count) {
    size_t half = (terms.size() + 1) / 2;
    for (auto [lower, upper] : llvm::zip(terms, llvm::drop_begin(terms, half)))
      lower = combineVectors(b, fold.getKind(), lower, upper);
    terms.truncate(half);
  }
}

SmallVector<Value> GPUKernel::beginTreeFold(BodyEmitter &outer, FoldOp fold,
                                            unsigned axis) {
  SmallVector<Value> partials = buildPartialFold(outer, fold, axis);
  halve(b, fold, partials,
        map.getFoldWidth(fold) > 1 ? map.getFoldVectorSize(fold) : 1);
  return partials;
}

TileValue GPUKernel::finishTreeFold(FoldOp fold, SmallVector<Value> partials) {
  int64_t width = map.getFoldWidth(fold);
  for (int64_t half = width / 2; half > 0; half /= 2) {
    Value partner = arith::XOrIOp::create(b, member, b.index(half));
    for (Value &partial : partials)
      partial = combineVectors(b, fold.getKind(), partial,
                               shuffleVector(partial, partner));
  }
  halve(b, fold, partials, 1);
  // Only a sum is sure to be the same with its operands swapped.
  if (width > 1 && fold.getKind() != arith::AtomicRMWKind::addf)
    partials[0] = shuffleVector(partials[0], b.floorTo(member, width));
  return {space.getAxes(fold), partials};
}

TileValue GPUKernel::buildTreeFold(BodyEmitter &outer, FoldOp fold,
                                   unsigned axis) {
  return finishTreeFold(fold, beginTreeFold(outer, fold, axis));
}
