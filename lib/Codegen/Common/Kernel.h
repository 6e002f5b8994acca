//===- Kernel.h - A kernel function under construction ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_KERNEL_H
#define EDGEWISE_LIB_CODEGEN_COMMON_KERNEL_H

#include "Tile.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ew::codegen {

/// Returns what the kernels of `op` need from its function: its buffers, and
/// the scalars that are not constants.
SmallVector<Value> getCaptures(sweep::GenericOp op);

/// Where the reductions of a sweep lie in the state of a long row's part.
struct StateLayout {
  StateLayout(LoopBuilder &b, const FeatureSpace &space, ValueRange extents);

  DenseMap<Value, Value> byteOffsets;
  Value bytes;
};

/// Returns the type in which a kernel receives a capture. A window arrives as
/// the address of the buffer that it lies in.
Type getTypeInKernel(Value capture);

class BodyEmitter;

/// For each reduction, an array with a row for each partial result.
using States = DenseMap<Value, BufferView>;

/// One of the functions that a sweep becomes, on any device.
class Kernel {
public:
  virtual ~Kernel() = default;

  LoopBuilder &getBuilder() { return b; }
  sweep::GenericOp getOp() const { return op; }
  const FeatureSpace &getSpace() const { return space; }
  Value getExtent(unsigned axis) const { return extents[axis]; }

  /// Returns the extent of the first axis if the op's own first were `rows`.
  Value scaleRows(Value rows);

  /// Returns the kernel's copy of a value from outside the op.
  Value getCaptured(Value value);

  const BufferView &getArray(OpOperand &operand) {
    return arrays[op.getArrayNumber(operand)];
  }

  /// Returns each reduction's place in `states`, with one row for each part.
  States viewStates(Value states);

  /// Builds the report that `guard` does not hold at `edge`, which is -1 in a
  /// sweep without edges.
  virtual void buildReport(sweep::GuardOp guard, Value edge) = 0;

  /// Builds a fold by halves over `axis`, in the order that `Reducers.h` fixes.
  virtual TileValue buildTreeFold(BodyEmitter &outer, sweep::FoldOp fold,
                                  unsigned axis) = 0;

protected:
  explicit Kernel(const FeatureSpace &space)
      : op(space.getOp()), space(space), b(op.getLoc(), op.getContext()) {}

  /// Takes `values` as the kernel's copies of `getCaptures`.
  void bindCaptures(ValueRange values);

  Tile getFirstTile() { return {b, op.getScheduleAttr(), space.getNumAxes()}; }

  sweep::GenericOp op;
  const FeatureSpace &space;
  LoopBuilder b;
  /// Of the feature space's axes.
  SmallVector<Value> extents;
  SmallVector<BufferView> arrays;

private:
  BufferView viewOperand(OpOperand &operand);

  IRMapping captured;
  /// Of the op's own axes.
  SmallVector<Value> ownExtents;
};

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_KERNEL_H
