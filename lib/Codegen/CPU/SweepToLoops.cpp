//===- SweepToLoops.cpp - Lowering sweeps to launches of kernels ----------===//
//
// The runtime owns the threads and the order of rows, and generated code does
// what lies within one task. For each sweep on the host:
//
// 1. Its traversal says which kernels it needs, such as one for short rows and
//    two more for rows that are long enough to be cut into parts.
// 2. `CPUSweepKernels.h` builds each as a function of loops over tiles. In
//    those, `BodyEmitter` turns the scalar body into vector ops.
// 3. The sweep becomes an `ewrt` op that hands the kernels to the runtime.
//    Equal sweeps share their kernels.
// 4. `OutlineTiled.h` makes a function of the launches in each `sweep.tiled`.
//
//   sweep.generic %g ins(%x at source) outs(%y at destination) { reduce addf }
//
// becomes
//
//   ewrt.sweep_rows %g rows @sweep0_rows long_rows [...] captures(%x, %y)
//
//   func.func private @sweep0_rows(...) {
//     scf.for %row {
//       %sum = scf.for %slot iter_args(%zeros) { vector.load, arith.addf }
//       vector.store %sum
//     }
//   }
//
//===----------------------------------------------------------------------===//

#include "CPUSweepKernels.h"
#include "Codegen/Common/LowerSweeps.h"
#include "OutlineTiled.h"
#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTSWEEPTOLOOPSPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// Builds the size of the largest value of the body, as a measure of its cost.
static Value buildWidth(LoopBuilder &b, const FeatureSpace &space,
                        ValueRange extents) {
  Value width = buildSize(b, extents, space.getFreeAxes());
  for (auto fold : space.getOp().getBody()->getOps<FoldOp>())
    width = b.createOrFold<arith::MaxSIOp>(
        width, buildSize(b, extents, space.getAxes(fold.getValue())));
  return width;
}

/// Returns the positions of the captures that may be incomplete, or null.
static DenseI32ArrayAttr findArriving(GenericOp op, ArrayRef<Value> captures) {
  SmallVector<int32_t> positions;
  for (OpOperand &array : op.getArrays())
    if (llvm::is_contained(op.getArriving(), op.getArrayNumber(array)))
      positions.push_back(static_cast<int32_t>(
          llvm::find(captures, array.get()) - captures.begin()));
  return positions.empty() ? nullptr
                           : DenseI32ArrayAttr::get(op.getContext(), positions);
}

/// Builds the kernels of `op`, and their launch on the runtime's `graph` or on
/// the op's tile.
static void buildLaunch(GenericOp op, Value graph, SymbolTable &symbols,
                        llvm::StringMap<FlatSymbolRefAttr> &kernels,
                        const KernelName &common) {
  FeatureSpace space(op);
  Tiling tiling(space);
  auto buildKernel = [&](const Twine &name, auto build, auto... arguments) {
    std::string symbol = (common.prefix + "_" + name).str();
    if (!common.isBuilt) {
      CPUKernel kernel(space, tiling, symbols, symbol);
      build(kernel, arguments...);
      // The table changes a name that the program has used.
      kernels[symbol] = kernel.getSymbol();
    }
    return kernels.at(symbol);
  };

  LoopBuilder b(op.getLoc(), op);
  SmallVector<Value> captures = getCaptures(op);
  SmallVector<Value> extents = space.buildExtents(b, op.getExtents());
  Traversal traversal = op.getScheduleAttr().getTraversal();
  UnitAttr isInTile = op.isInTile() ? b.getUnitAttr() : nullptr;
  if (isInTile)
    graph = getRuntimeTile(cast<TiledOp>(op->getParentOp()));
  if (traversal == Traversal::Dense && isInTile) {
    SmallVector<Value> own(op.getExtents());
    own.front() = b.index(1);
    ewrt::SweepEdgesOp::create(
        b, graph, buildWidth(b, space, space.buildExtents(b, own)),
        buildKernel("dense", buildDenseKernel), captures, isInTile);
    return;
  }
  if (traversal == Traversal::Dense) {
    Value size = b.index(1);
    if (tiling.isParallelOverRows) {
      int64_t step = tiling.steps.front();
      size = b.ceilDiv(extents[0], step);
      extents[0] = b.index(step);
    } else if (!tiling.blocks.empty()) {
      size = b.product(countBlocks(b, tiling, extents));
      for (auto [extent, block] : llvm::zip_equal(extents, tiling.blocks))
        extent = b.min(extent, b.index(block));
    }
    ewrt::ForRangeOp::create(b, size, buildWidth(b, space, extents),
                             buildKernel("dense", buildDenseKernel), captures);
    return;
  }

  Value width = buildWidth(b, space, extents);
  if (traversal == Traversal::Edges) {
    ewrt::SweepEdgesOp::create(b, graph, width,
                               buildKernel("edges", buildEdgesKernel), captures,
                               isInTile);
    return;
  }

  Value stateBytes = StateLayout(b, space, extents).bytes;
  if (traversal == Traversal::Total) {
    FlatSymbolRefAttr block = buildKernel("block", buildBlockKernel);
    ewrt::SweepTotalOp::create(b, graph, width, stateBytes, block,
                               buildKernel("combine", buildCombineKernel, 0),
                               captures, isInTile);
    return;
  }

  FlatSymbolRefAttr rows = buildKernel("rows", buildRowsKernel);
  SmallVector<Attribute> longRows;
  for (unsigned pass : llvm::seq(space.getAnalysis().getNumPasses()))
    longRows.append(
        {buildKernel("part" + Twine(pass), buildPartKernel, pass),
         buildKernel("combine" + Twine(pass), buildCombineKernel, pass)});

  ArrayAttr direct;
  Value accumulators;
  if (traversal == Traversal::Direct) {
    direct = b.getArrayAttr({buildKernel("start", buildStartKernel),
                             buildKernel("accumulate", buildAccumulateKernel),
                             buildKernel("finish", buildFinishKernel)});
    accumulators = op.getOutputs().front();
  }
  ewrt::SweepRowsOp::create(b, graph, width, stateBytes, rows,
                            b.getArrayAttr(longRows), direct, accumulators,
                            captures, isInTile, findArriving(op, captures));
}

namespace {
struct ConvertSweepToLoopsPass
    : ew::impl::ConvertSweepToLoopsPassBase<ConvertSweepToLoopsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    llvm::StringMap<FlatSymbolRefAttr> kernels;
    if (failed(
            lowerSweeps(getOperation(), /*onHost=*/true,
                        [&](GenericOp op, Value graph, const KernelName &name) {
                          buildLaunch(op, graph, symbols, kernels, name);
                        })) ||
        failed(outlineTiledOps(getOperation(), symbols)))
      signalPassFailure();
  }
};
} // namespace
