//===- OutlineTiled.cpp - The function that runs on each tile -------------===//
//
// The runtime cuts the edges into tiles, and gives each thread scratch memory.
// What is left of a `sweep.tiled` becomes a function that it calls for each
// tile:
//
//   sweep.tiled %g size 96 {
//   ^bb0(%tile, %count):
//     %local = memref.alloc(%count) : memref<?x64xf32>
//     ewrt.sweep_edges %tile in_tile @sweep0_edges captures(%x, %local)
//   }
//
// becomes
//
//   ewrt.sweep_tiles %g size 96 scratch_bytes 256 @tiles captures(%x)
//
//   func.func private @tiles(...) {
//     %local = memref.view %scratch[%offset][%count]
//     ewrt.sweep_edges %tile in_tile @sweep0_edges captures(%x, %local)
//   }
//
//===----------------------------------------------------------------------===//

#include "OutlineTiled.h"

#include "Codegen/Common/LoopBuilder.h"
#include "Codegen/Common/LowerSweeps.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ABI.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

#include <map>

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

Value cpu::getRuntimeTile(TiledOp op) {
  if (auto cast = dyn_cast<UnrealizedConversionCastOp>(op.getBody()->front()))
    return cast.getResult(0);
  auto builder = OpBuilder::atBlockBegin(op.getBody());
  return UnrealizedConversionCastOp::create(builder, op.getLoc(),
                                            builder.getType<ewrt::GraphType>(),
                                            op.getTile())
      .getResult(0);
}

namespace {
/// Where the locals of a tile lie in its scratch memory. All numbers are bytes
/// for each edge that the memory has room for.
struct ScratchLayout {
  DenseMap<Operation *, int64_t> offsets;
  int64_t size = 0;
};
} // namespace

/// Gives each local the first gap that fits it while it lives.
static FailureOr<ScratchLayout> layOutLocals(TiledOp tiled) {
  ScratchLayout layout;
  std::map<int64_t, int64_t> endOfLive;
  for (Operation &op : *tiled.getBody()) {
    if (auto end = dyn_cast<memref::DeallocOp>(op)) {
      Operation *local = end.getMemref().getDefiningOp();
      if (!layout.offsets.contains(local))
        return end.emitOpError("is in a tile, so it must free a local");
      endOfLive.erase(layout.offsets[local]);
    }
    auto local = dyn_cast<memref::AllocOp>(op);
    if (!local)
      continue;
    MemRefType type = local.getType();
    if (!llvm::equal(local.getDynamicSizes(), ValueRange(tiled.getCount())) ||
        !type.isDynamicDim(0))
      return local.emitOpError("is in a tile, so it must have a static row for "
                               "each of its edges");
    int64_t bytes = std::max<int64_t>(
        ShapedType::getNumElements(type.getShape().drop_front()) *
            getElementBytes(type),
        1);
    int64_t offset = 0;
    for (auto [begin, end] : endOfLive)
      if (begin < offset + bytes)
        offset = end;
    layout.offsets[local] = offset;
    endOfLive[offset] = offset + bytes;
    layout.size = std::max(layout.size, offset + bytes);
  }
  return layout;
}

/// Builds the function, whose task is an `EwrtTileTask`.
static func::FuncOp buildBody(TiledOp tiled, const ScratchLayout &layout,
                              ValueRange captures, ValueRange constants) {
  auto function = func::FuncOp::create(tiled.getLoc(), "tiles",
                                       ewrt::getKernelType(tiled.getContext()));
  function.setPrivate();
  LoopBuilder b(tiled.getLoc(), tiled.getContext());
  b.setInsertionPointToStart(function.addEntryBlock());

  IRMapping mapping;
  mapping.map(captures, ewrt::UnpackOp::create(b, captures.getTypes(),
                                               function.getArgument(1))
                            .getResults());
  for (Value constant : constants)
    b.clone(*constant.getDefiningOp(), mapping);
  Type index = b.getIndexType();
  ValueRange task =
      ewrt::UnpackOp::create(
          b,
          TypeRange{b.getType<ewrt::GraphType>(), index, index,
                    MemRefType::get(ShapedType::kDynamic, b.getI8Type())},
          function.getArgument(2))
          .getResults();
  Value count = task[1], capacity = task[2], scratch = task[3];
  mapping.map(tiled.getCount(), count);

  for (Operation &op : tiled.getBody()->without_terminator()) {
    if (isa<UnrealizedConversionCastOp>(op))
      mapping.map(op.getResult(0), task[0]);
    else if (auto local = dyn_cast<memref::AllocOp>(op))
      mapping.map(local.getResult(),
                  memref::ViewOp::create(
                      b, local.getType(), scratch,
                      b.mul(capacity, layout.offsets.at(local)), count)
                      .getResult());
    else if (!isa<memref::DeallocOp>(op))
      b.clone(op, mapping);
  }
  func::ReturnOp::create(b);
  return function;
}

static LogicalResult outline(TiledOp tiled, SymbolTable &symbols) {
  Value graph = findRuntimeGraph(tiled.getGraph());
  if (!graph || tiled.getNumResults())
    return tiled.emitOpError("needs buffers and a runtime graph first");
  FailureOr<ScratchLayout> layout = layOutLocals(tiled);
  if (failed(layout))
    return failure();

  SetVector<Value> used;
  getUsedValuesDefinedAbove(tiled.getRegion(), used);
  SmallVector<Value> captures, constants;
  for (Value value : used)
    (matchPattern(value, m_Constant()) ? constants : captures).push_back(value);
  func::FuncOp body = buildBody(tiled, *layout, captures, constants);
  symbols.insert(body);

  int64_t stateBytes = 0;
  for (auto total : tiled.getBody()->getOps<ewrt::SweepTotalOp>()) {
    std::optional<int64_t> bytes = getConstantIntValue(total.getStateBytes());
    if (!bytes)
      return total.emitOpError("is in a tile, so its state must be static");
    stateBytes +=
        static_cast<int64_t>(llvm::alignTo(*bytes, kEwrtTileAlignment));
  }
  IRRewriter rewriter(tiled);
  Operation *cast = tiled.getGraph().getDefiningOp();
  rewriter.replaceOpWithNewOp<ewrt::SweepTilesOp>(
      tiled, graph, tiled.getSize(),
      tiled.getOneDestination()                              ? "pieces"
      : tiled.getBody()->getOps<ewrt::SweepRowsOp>().empty() ? "edges"
                                                             : "rows",
      layout->size, stateBytes, body.getName(), captures);
  if (cast->use_empty())
    cast->erase();
  return success();
}

LogicalResult cpu::outlineTiledOps(ModuleOp module, SymbolTable &symbols) {
  SmallVector<TiledOp> ops;
  module.walk([&](TiledOp op) { ops.push_back(op); });
  return success(llvm::all_of(
      ops, [&](TiledOp op) { return succeeded(outline(op, symbols)); }));
}
