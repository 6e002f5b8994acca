//===- Kernel.h - A kernel function under construction ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_KERNEL_H
#define EDGEWISE_LIB_CODEGEN_CPU_KERNEL_H

#include "Tile.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ew::cpu {

/// Returns what the kernels of `op` need from its function: its arrays, then
/// the scalars that its body uses and that are not constants.
SmallVector<Value> getCaptures(sweep::GenericOp op);

/// Where the reductions of a sweep lie in the state of a long row's part.
struct StateLayout {
  StateLayout(LoopBuilder &b, sweep::GenericOp op, const FeatureSpace &space,
              ValueRange extents);

  DenseMap<Value, Value> byteOffsets;
  Value bytes;
};

/// One of the functions that a sweep becomes, with its captures unpacked.
class Kernel {
public:
  /// Adds the function to `symbols`, and leaves the builder inside it.
  Kernel(sweep::GenericOp op, const FeatureSpace &space, SymbolTable &symbols,
         const Twine &name);

  LoopBuilder &getBuilder() { return b; }
  sweep::GenericOp getOp() const { return op; }
  const FeatureSpace &getSpace() const { return space; }
  FlatSymbolRefAttr getSymbol() { return FlatSymbolRefAttr::get(function); }

  /// Returns the fields of the kernel's task.
  ValueRange unpackTask(TypeRange types);

  /// Returns the kernel's copy of a scalar from outside the op.
  Value getCaptured(Value value);

  const Array &getArray(OpOperand &operand) const {
    return arrays[operand.getOperandNumber() - 1];
  }

  /// Returns each reduction's place in `states`, with one row for each part.
  DenseMap<Value, Array> viewStates(Value states);

  /// Builds loops over the tiles of the feature space.
  void forEachTile(function_ref<void(const Tile &)> buildBody) {
    forEachTile(AxisSet().set(), buildBody);
  }

  /// Like that, for values that vary only along `axes`.
  void forEachTile(AxisSet axes, function_ref<void(const Tile &)> buildBody) {
    Tile::forEach(b, space, extents, axes, op.getScheduleAttr(), buildBody);
  }

private:
  Array viewOperand(OpOperand &operand, Value memref);

  sweep::GenericOp op;
  const FeatureSpace &space;
  LoopBuilder b;
  func::FuncOp function;
  IRMapping captured;
  SmallVector<Value> extents;
  SmallVector<Array> arrays;
};

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_KERNEL_H
