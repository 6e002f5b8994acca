//===- CPUKernel.h - A function that computes one task ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_CPUKERNEL_H
#define EDGEWISE_LIB_CODEGEN_CPU_CPUKERNEL_H

#include "Codegen/Common/Kernel.h"
#include "Tiling.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ew::cpu {

using codegen::AxisSet;
using codegen::LoopBuilder;
using codegen::Tile;

/// Builds how many of the tiling's blocks there are along each axis.
SmallVector<Value> countBlocks(LoopBuilder &b, const Tiling &tiling,
                               ValueRange extents);

class CPUKernel final : public codegen::Kernel {
public:
  using TileBuilder = function_ref<void(const Tile &)>;

  /// Adds the function to `symbols`, and leaves the builder inside it.
  CPUKernel(const FeatureSpace &space, const Tiling &tiling,
            SymbolTable &symbols, const Twine &name);

  const Tiling &getTiling() const { return tiling; }
  FlatSymbolRefAttr getSymbol() { return FlatSymbolRefAttr::get(function); }

  /// Returns the fields of the kernel's task.
  ValueRange unpackTask(TypeRange types);

  /// Builds loops that cover the free axes, and `buildBody` in them once for
  /// each shape of tile.
  void forEachTile(TileBuilder buildBody) {
    forEachTile(space.getFreeAxes(), buildBody);
  }

  /// Like that, for values that vary only along `axes`.
  void forEachTile(AxisSet axes, TileBuilder buildBody);

  /// Like that, for the points `[begin, end)` of the first axis.
  void forEachTile(Value begin, Value end, TileBuilder buildBody);

  /// Like that, for one of the tiling's blocks, by its row-major number.
  void forEachTileOfBlock(Value number, TileBuilder buildBody);

  void buildReport(sweep::GuardOp guard, Value edge) override;
  codegen::TileValue buildTreeFold(codegen::BodyEmitter &outer,
                                   sweep::FoldOp fold, unsigned axis) override;

private:
  /// For each axis, the points to cover; null for one that is left out.
  using Box = SmallVector<std::pair<Value, Value>>;

  bool isCoveredExactly(unsigned axis) const;
  bool mayStream(OpOperand &output);
  Box getBox(AxisSet axes);
  void coverAxesFrom(unsigned axis, const Box &box, const Tile &tile,
                     TileBuilder buildBody);
  void coverAxis(unsigned axis, Value begin, Value end, const Tile &tile,
                 TileBuilder buildRest);

  const Tiling &tiling;
  func::FuncOp function;
};

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_CPUKERNEL_H
