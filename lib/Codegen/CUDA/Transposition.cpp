//===- Transposition.cpp - A relayout through shared memory ---------------===//
//
// A block of threads computes a rectangle in the order of the input, keeps it
// in shared memory, and writes it in the order of the output. So a warp touches
// consecutive addresses on both sides.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Common/BodyEmitter.h"
#include "GPUSweepKernels.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

/// The points of a square, and the threads that it is worth.
constexpr int64_t kSide = 64, kNumPoints = kSide * kSide, kNumThreads = 256;

/// Returns a rectangle's extent along each axis. Where one of its two axes is
/// short, it grows along the other.
static SmallVector<int64_t> getSides(const FeatureSpace &space) {
  auto cap = [&](unsigned axis, int64_t most) {
    return capExtent(space.getShape()[axis], most);
  };
  auto getRoom = [](int64_t side) {
    return kNumPoints /
           static_cast<int64_t>(llvm::PowerOf2Ceil(std::max<int64_t>(side, 4)));
  };
  unsigned across = *space.findTransposedAxis();
  SmallVector<int64_t> sides(space.getNumAxes(), 1);
  sides.back() = cap(sides.size() - 1, getRoom(cap(across, kSide)));
  sides[across] = cap(across, getRoom(sides.back()));
  return sides;
}

static SmallVector<Value>
countRectangles(LoopBuilder &b, const FeatureSpace &space, ValueRange extents) {
  SmallVector<Value> counts;
  for (auto [extent, side] : llvm::zip_equal(extents, getSides(space)))
    counts.push_back(b.ceilDiv(extent, side));
  return counts;
}

Value cuda::countTranspositionThreads(LoopBuilder &b, const FeatureSpace &space,
                                      ValueRange extents) {
  return b.mul(b.product(countRectangles(b, space, extents)), kNumThreads);
}

void cuda::buildTranspositionKernel(GPUKernel &kernel) {
  constexpr gpu::Dimension kX = gpu::Dimension::x;
  LoopBuilder &b = kernel.getBuilder();
  const FeatureSpace &space = kernel.getSpace();
  SmallVector<int64_t> sides = getSides(space);
  unsigned across = *space.findTransposedAxis(), last = sides.size() - 1;
  Value result = kernel.getOp().getYieldedValues().front();

  // An odd stride spreads a column over the banks.
  Value shared = kernel.getFunction().addWorkgroupAttribution(
      MemRefType::get(
          {sides[last], sides[across] | 1}, result.getType(), AffineMap(),
          b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      b.getLoc());

  SmallVector<Value> counts = countRectangles(b, space, kernel.getExtents());
  b.loop(
      gpu::BlockIdOp::create(b, kX), b.product(counts),
      gpu::GridDimOp::create(b, kX), [&](Value rectangle) {
        SmallVector<Value> corner = b.delinearize(rectangle, counts);

        // A point past the end stands for the last one that there is.
        auto forEachPoint =
            [&](unsigned outer, unsigned inner,
                function_ref<void(const Tile &, ValueRange cell)> buildBody) {
              b.loop(gpu::ThreadIdOp::create(b, kX),
                     b.index(sides[outer] * sides[inner]),
                     gpu::BlockDimOp::create(b, kX), [&](Value point) {
                       SmallVector<Value> within(sides.size(), b.index(0));
                       within[outer] = b.div(point, sides[inner]);
                       within[inner] = b.rem(point, sides[inner]);
                       Tile tile = kernel.getFirstTile();
                       for (auto [axis, side] : llvm::enumerate(sides))
                         tile.place(axis,
                                    b.min(b.add(b.mul(corner[axis], side),
                                                within[axis]),
                                          b.add(kernel.getExtent(axis), -1)),
                                    1);
                       buildBody(tile, {within[last], within[across]});
                     });
              gpu::BarrierOp::create(b);
            };
        forEachPoint(last, across, [&](const Tile &tile, ValueRange cell) {
          Value vector = BodyEmitter(kernel, tile, {}).get(result).vectors[0];
          memref::StoreOp::create(b, vector::ExtractOp::create(b, vector, 0),
                                  shared, cell);
        });
        forEachPoint(across, last, [&](const Tile &tile, ValueRange cell) {
          tile.store(tile.splat(memref::LoadOp::create(b, shared, cell)),
                     kernel.getArray(kernel.getOp().getOutputsMutable()[0]),
                     /*row=*/nullptr);
        });
      });
}
