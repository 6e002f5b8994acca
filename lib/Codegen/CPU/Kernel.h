//===- Kernel.h - A kernel function under construction ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_KERNEL_H
#define EDGEWISE_LIB_CODEGEN_CPU_KERNEL_H

#include "Tile.h"
#include "Tiling.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ew::cpu {

/// Returns what the kernels of `op` need from its function: its buffers, and
/// the scalars that are not constants.
SmallVector<Value> getCaptures(sweep::GenericOp op);

/// Builds how many of the tiling's blocks there are along each axis.
SmallVector<Value> countBlocks(LoopBuilder &b, const Tiling &tiling,
                               ValueRange extents);

/// Where the reductions of a sweep lie in the state of a long row's part.
struct StateLayout {
  StateLayout(LoopBuilder &b, const FeatureSpace &space, ValueRange extents);

  DenseMap<Value, Value> byteOffsets;
  Value bytes;
};

/// One of the functions that a sweep becomes, with its captures unpacked.
class Kernel {
public:
  using TileBuilder = function_ref<void(const Tile &)>;

  /// Adds the function to `symbols`, and leaves the builder inside it.
  Kernel(const FeatureSpace &space, const Tiling &tiling, SymbolTable &symbols,
         const Twine &name);

  LoopBuilder &getBuilder() { return b; }
  sweep::GenericOp getOp() const { return op; }
  const FeatureSpace &getSpace() const { return space; }
  const Tiling &getTiling() const { return tiling; }
  Value getExtent(unsigned axis) const { return extents[axis]; }
  FlatSymbolRefAttr getSymbol() { return FlatSymbolRefAttr::get(function); }

  /// Returns the fields of the kernel's task.
  ValueRange unpackTask(TypeRange types);

  /// Returns the kernel's copy of a value from outside the op.
  Value getCaptured(Value value);

  const Array &getArray(OpOperand &operand) {
    return arrays[op.getArrayNumber(operand)];
  }

  /// Returns each reduction's place in `states`, with one row for each part.
  DenseMap<Value, Array> viewStates(Value states);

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

private:
  Tile getFirstTile() { return {b, op.getScheduleAttr(), space.getNumAxes()}; }
  bool hasEqualTiles(AxisSet axes) const;
  Array viewOperand(OpOperand &operand);
  /// For each axis, the points to cover; null for one that is left out.
  using Box = SmallVector<std::pair<Value, Value>>;
  Box getBox(AxisSet axes);
  void coverAxesFrom(unsigned axis, const Box &box, const Tile &tile,
                     TileBuilder buildBody);
  void coverAxis(unsigned axis, Value begin, Value end, const Tile &tile,
                 TileBuilder buildRest);

  sweep::GenericOp op;
  const FeatureSpace &space;
  const Tiling &tiling;
  LoopBuilder b;
  func::FuncOp function;
  IRMapping captured;
  /// Of the op's own axes, and of the feature space's.
  SmallVector<Value> ownExtents;
  SmallVector<Value> extents;
  SmallVector<Array> arrays;
};

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_KERNEL_H
