//===- GPUKernel.cpp - A function that each thread of a grid runs ---------===//

#include "GPUKernel.h"
#include "Codegen/Common/Reducers.h"

#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

constexpr gpu::Dimension kX = gpu::Dimension::x;

GPUKernel::GPUKernel(const FeatureSpace &space, const ThreadMap &map,
                     gpu::GPUModuleOp module, const Twine &name)
    : Kernel(space), map(map) {
  b.setInsertionPointToEnd(module.getBody());
  function = gpu::GPUFuncOp::create(b, name.str(), b.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  b.setInsertionPointToStart(&function.front());
  b.setInsertionPoint(gpu::ReturnOp::create(b));

  bindCaptures(llvm::map_to_vector(getCaptures(op), [&](Value capture) {
    return addParameter(getTypeInKernel(capture));
  }));
  for (BufferView &array : arrays)
    array.alignment = kEwrtDeviceAlignment;
  reports = takeSpan(64);

  Value lane = b.rem(gpu::ThreadIdOp::create(b, kX), kEwrtWarpSize);
  member = b.rem(lane, getGroupSize());
  firstLane = b.sub(lane, member);
  laneMask = b.createOrFold<arith::IndexCastOp>(
      b.getI32Type(),
      b.createOrFold<arith::ShLIOp>(b.index((int64_t{1} << getGroupSize()) - 1),
                                    firstLane));
}

Value GPUKernel::addParameter(Type type) {
  Value parameter = function.front().addArgument(type, b.getLoc());
  function.setFunctionType(
      b.getFunctionType(function.front().getArgumentTypes(), {}));
  return parameter;
}

void GPUKernel::forEachTile(Value numItems,
                            function_ref<void(Value, const Tile &)> buildBody) {
  Value blockSize = gpu::BlockDimOp::create(b, kX);
  Value thread = b.add(b.mul(gpu::BlockIdOp::create(b, kX), blockSize),
                       gpu::ThreadIdOp::create(b, kX));
  Value numThreads = b.mul(gpu::GridDimOp::create(b, kX), blockSize);

  SmallVector<Value> counts = map.countTiles(b, extents);
  Value lastTile = b.add(b.product(counts), -1);
  Value numGroups = map.countGroups(b, extents);
  if (isZeroInteger(numGroups))
    return;
  b.loop(b.div(thread, getGroupSize()), b.mul(numItems, numGroups),
         b.div(numThreads, getGroupSize()), [&](Value group) {
           Value within =
               isOneInteger(numItems) ? group : b.rem(group, numGroups);
           Value number = b.div(b.add(b.mul(within, getGroupSize()), member),
                                map.getNumReplicas());
           Tile tile = getFirstTile();
           for (auto [axis, coordinate] : llvm::enumerate(
                    b.delinearize(b.min(number, lastTile), counts))) {
             int64_t size = axis + 1 == counts.size() ? map.getVectorSize() : 1;
             tile.place(axis, b.mul(coordinate, size), size);
           }
           buildBody(b.div(group, numGroups), tile);
         });
}

void GPUKernel::buildReport(GuardOp guard, Value edge) {
  auto guards = op.getBody()->getOps<GuardOp>();
  Value word =
      b.index(std::distance(guards.begin(), llvm::find(guards, guard)));
  memref::AtomicRMWOp::create(
      b, arith::AtomicRMWKind::minu,
      b.createOrFold<arith::IndexCastOp>(b.getI64Type(), b.add(edge, 1)),
      reports, word);
}

//===----------------------------------------------------------------------===//
// Shuffles
//===----------------------------------------------------------------------===//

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

//===----------------------------------------------------------------------===//
// Tree folds
//===----------------------------------------------------------------------===//

/// Builds this thread's accumulators of `fold`: the threads that share it take
/// turns. They are an array, so that the term is built once; LLVM unrolls the
/// loops, and keeps them in registers, unless that would be too much code.
SmallVector<Value> GPUKernel::buildPartialFold(BodyEmitter &outer, FoldOp fold,
                                               unsigned axis) {
  AxisSet axes = space.getAxes(fold);
  int64_t extent = space.getShape()[axis], width = map.getFoldWidth(fold);
  int64_t size = getTreeWidth(extent) / width;
  Value partials;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&function.front());
    partials = memref::AllocaOp::create(
        b, MemRefType::get(
               size, outer.getTile().getVectorType(axes, fold.getType())));
  }
  auto forEachSlot = [&](function_ref<void(Value)> buildBody) {
    b.loop(b.index(0), b.index(size), 1, buildBody);
  };
  auto getPosition = [&](Value slot) {
    return b.add(b.mul(slot, width), b.rem(member, width));
  };

  if (isWholeTree(extent)) {
    forEachSlot([&](Value slot) {
      Tile tile = outer.getTile().with(axis, getPosition(slot), 1);
      memref::StoreOp::create(
          b, BodyEmitter(outer, tile, axis).get(fold.getValue(), axes)[0],
          partials, slot);
    });
  } else {
    TileValue identity =
        splatIdentity(b, outer.getTile(), fold.getKind(), fold.getType(), axes);
    forEachSlot([&](Value slot) {
      memref::StoreOp::create(b, identity.vectors[0], partials, slot);
    });
    b.loop(b.index(0), extents[axis], kTreeStep, [&](Value first) {
      forEachSlot([&](Value slot) {
        Value position = b.add(first, getPosition(slot));
        b.when(b.isLess(position, extents[axis]), true, [&] {
          Tile tile = outer.getTile().with(axis, position, 1);
          BodyEmitter scope(outer, tile, axis);
          TileValue total = {axes, {memref::LoadOp::create(b, partials, slot)}};
          accumulate(scope, fold, total);
          memref::StoreOp::create(b, total.vectors[0], partials, slot);
        });
      });
    });
  }
  return llvm::map_to_vector(llvm::seq(size), [&](int64_t slot) -> Value {
    return memref::LoadOp::create(b, partials, b.index(slot));
  });
}

/// The first halvings stay within a thread, and the last cross its neighbours.
TileValue GPUKernel::buildTreeFold(BodyEmitter &outer, FoldOp fold,
                                   unsigned axis) {
  SmallVector<Value> partials = buildPartialFold(outer, fold, axis);
  while (partials.size() > 1) {
    size_t half = (partials.size() + 1) / 2;
    for (auto [lower, upper] :
         llvm::zip(partials, llvm::drop_begin(partials, half)))
      lower = combineVectors(b, fold.getKind(), lower, upper);
    partials.truncate(half);
  }

  Value total = partials[0];
  int64_t width = map.getFoldWidth(fold);
  for (int64_t half = width / 2; half > 0; half /= 2)
    total = combineVectors(
        b, fold.getKind(), total,
        shuffleVector(total, arith::XOrIOp::create(b, member, b.index(half))));
  // Only a sum is sure to be the same with its operands swapped.
  if (width > 1 && fold.getKind() != arith::AtomicRMWKind::addf)
    total = shuffleVector(total, b.floorTo(member, width));
  return {space.getAxes(fold), {total}};
}
