//===- Transposition.cpp - A relayout through shared memory ---------------===//
//
// A block of threads computes a rectangle in the order of the input, keeps it
// in shared memory, and writes it in the order of the output. So a warp touches
// consecutive addresses on both sides. A thread starts all its loads before it
// keeps the first.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Common/BodyEmitter.h"
#include "GPUSweepKernels.h"

#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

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

namespace {
class Transposition {
public:
  explicit Transposition(GPUKernel &kernel);

  void buildRectangle(ValueRange number);

private:
  /// A vector of the rectangle, and for each lane its cell of shared memory.
  struct Piece {
    Tile tile;
    SmallVector<SmallVector<Value, 2>> cells;
    /// If not, its tile is the last one that there is.
    Value exists;
  };

  /// Passes `buildBody` a thread's pieces, which lie along `inner`.
  void forEachThread(ValueRange number, unsigned outer, unsigned inner,
                     function_ref<void(ArrayRef<Piece>)> buildBody);

  GPUKernel &kernel;
  LoopBuilder &b;
  SmallVector<int64_t> sides;
  /// The innermost axes of the input and of the output.
  unsigned across, last;
  Value result, shared;
};
} // namespace

Transposition::Transposition(GPUKernel &kernel)
    : kernel(kernel), b(kernel.getBuilder()),
      sides(getSides(kernel.getSpace())),
      across(*kernel.getSpace().findTransposedAxis()), last(sides.size() - 1),
      result(kernel.getOp().getYieldedValues().front()) {
  // An odd stride spreads a column over the banks.
  shared = kernel.getFunction().addWorkgroupAttribution(
      MemRefType::get(
          {sides[last], sides[across] | 1}, result.getType(), AffineMap(),
          b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      b.getLoc());
}

void Transposition::forEachThread(
    ValueRange number, unsigned outer, unsigned inner,
    function_ref<void(ArrayRef<Piece>)> buildBody) {
  int64_t lanes = std::gcd(
      sides[inner],
      kernel.getSpace().getDivisor(
          inner, std::min<int64_t>(4, kEwrtDeviceAlignment /
                                          getElementBytes(result.getType()))));
  int64_t numAlong = sides[inner] / lanes, numPieces = sides[outer] * numAlong;

  auto getPiece = [&](Value position) {
    SmallVector<Value> within(sides.size(), b.index(0));
    within[outer] = b.div(position, numAlong);
    within[inner] = b.mul(b.rem(position, numAlong), lanes);
    Piece piece = {
        kernel.getFirstTile(), {}, arith::ConstantIntOp::create(b, 1, 1)};
    piece.tile.setLanes(lanes);
    for (auto [axis, side] : llvm::enumerate(sides)) {
      int64_t size = axis == inner ? lanes : 1;
      Value origin = b.add(b.mul(number[axis], side), within[axis]);
      if (side > 1) {
        Value extent = kernel.getExtent(axis);
        piece.exists = b.createOrFold<arith::AndIOp>(b.isLess(origin, extent),
                                                     piece.exists);
        origin = b.min(origin, b.add(extent, -size));
      }
      piece.tile.place(axis, origin, size);
    }
    for (int64_t lane = 0; lane < lanes; ++lane) {
      piece.cells.push_back({within[last], within[across]});
      within[inner] = b.add(within[inner], 1);
    }
    return piece;
  };
  // With as many threads as the runtime gives, this loop has one step.
  b.loop(gpu::ThreadIdOp::create(b, gpu::Dimension::x),
         b.index(std::min(kNumThreads, numPieces)),
         gpu::BlockDimOp::create(b, gpu::Dimension::x), [&](Value thread) {
           std::vector<Piece> pieces;
           for (int64_t first = 0; first < numPieces; first += kNumThreads) {
             Value position = b.add(thread, first);
             pieces.push_back(
                 getPiece(first + kNumThreads > numPieces
                              ? b.min(position, b.index(numPieces - 1))
                              : position));
           }
           buildBody(pieces);
         });
  gpu::BarrierOp::create(b);
}

void Transposition::buildRectangle(ValueRange number) {
  AxisSet axes = kernel.getSpace().getFreeAxes();
  forEachThread(number, last, across, [&](ArrayRef<Piece> pieces) {
    auto vectors = llvm::map_to_vector(pieces, [&](const Piece &piece) {
      return BodyEmitter(kernel, piece.tile, {}).get(result, axes).front();
    });
    for (auto [piece, vector] : llvm::zip_equal(pieces, vectors))
      for (auto [lane, cell] : llvm::enumerate(piece.cells))
        memref::StoreOp::create(
            b, vector::ExtractOp::create(b, vector, static_cast<int64_t>(lane)),
            shared, cell);
  });
  forEachThread(number, across, last, [&](ArrayRef<Piece> pieces) {
    for (const auto &[tile, cells, exists] : pieces) {
      Value vector = vector::FromElementsOp::create(
          b, tile.getVectorType(axes, result.getType()),
          llvm::map_to_vector(cells, [&](ValueRange cell) -> Value {
            return memref::LoadOp::create(b, shared, cell);
          }));
      b.when(exists, true, [&] {
        tile.store({axes, {vector}},
                   kernel.getArray(kernel.getOp().getOutputsMutable()[0]),
                   /*row=*/nullptr);
      });
    }
  });
}

void cuda::buildTranspositionKernel(GPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  kernel.setMinBlocks(4);
  Transposition transposition(kernel);
  SmallVector<Value> counts =
      countRectangles(b, kernel.getSpace(), kernel.getExtents());
  b.loop(gpu::BlockIdOp::create(b, gpu::Dimension::x), b.product(counts),
         gpu::GridDimOp::create(b, gpu::Dimension::x), [&](Value rectangle) {
           transposition.buildRectangle(b.delinearize(rectangle, counts));
         });
}
