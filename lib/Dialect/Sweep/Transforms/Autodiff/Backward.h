//===- Backward.h - The backward pass of one function -----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_BACKWARD_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_BACKWARD_H

#include "edgewise/Dialect/Sweep/Utils/Slices.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

/// Returns the argument `given` with the extents of `like`, which are checked.
/// So the backward pass knows the extents that the forward one knows.
Value buildCheckedView(ImplicitLocOpBuilder &b, Value given, Value like,
                       const Twine &name, StringRef expected);

/// Builds the backward pass of a function of unfused sweeps, before its return.
class Backward {
public:
  Backward(func::FuncOp function, ArrayRef<unsigned> arguments);

  ArrayRef<Operation *> getForwardOps() const { return forward; }

  /// Takes `cotangent` as that of the function's `result`.
  void seed(Value result, unsigned number, Value cotangent);
  LogicalResult run();
  Value getGradient(BlockArgument argument);

private:
  bool dependsOnActive(Operation *op);
  Operation *findEscapingBits(Operation *op);
  void add(Value value, Value cotangent);
  /// Returns all that has been added to the cotangent of `value`, or null.
  Value finish(Value value);
  Value buildSum(Value left, Value right);
  Value buildZeros(Value like);
  Value buildJoined(Value whole, ArrayRef<tensor::ExtractSliceOp> slices);
  Value castToShapeOf(Value tensor, Value like);

  LogicalResult propagate(Operation *op, Value cotangent);
  LogicalResult propagate(GenericOp op, Value cotangent);
  LogicalResult propagateScalar(Operation *op, Value cotangent);

  ImplicitLocOpBuilder b;
  SmallVector<Operation *> forward;
  DenseSet<Value> active;
  DenseMap<Value, Value> cotangents;
  /// The slices of each tensor whose cotangents are still to be added to its.
  DenseMap<Value, SmallVector<tensor::ExtractSliceOp>> pendingSlices;
};

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_BACKWARD_H
