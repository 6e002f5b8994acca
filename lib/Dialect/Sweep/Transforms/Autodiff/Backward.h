//===- Backward.h - The backward pass of one block --------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_BACKWARD_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_BACKWARD_H

#include "edgewise/Dialect/Sweep/Utils/Slices.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::sweep {

/// Returns the argument `given` with the extents of `like`, which are checked.
/// So the backward pass knows the extents that the forward one knows.
Value buildCheckedView(ImplicitLocOpBuilder &b, Value given, Value like,
                       const Twine &name, StringRef expected);

/// Returns the type in which the cotangent of `value` is summed.
Type getCotangentType(Value value);

/// Returns a cotangent of 0 for `like`.
Value buildZeroCotangent(ImplicitLocOpBuilder &b, Value like);

/// Adds two cotangents, of which `left` may be null.
Value buildCotangentSum(ImplicitLocOpBuilder &b, Value left, Value right);

/// Builds the backward pass of the unfused sweeps that precede `end` in its
/// block, right before `end`.
class Backward {
public:
  /// Each of `variables` is an argument of the block, or a `sweep.variable`.
  Backward(Operation *end, ValueRange variables);

  ArrayRef<Operation *> getForwardOps() const { return forward; }

  /// Takes `cotangent`, which the user gives, as that of result `number`.
  void seed(Value result, unsigned number, Value cotangent);
  /// Adds `cotangent`, which may be null, to that of `value`.
  void add(Value value, Value cotangent);
  LogicalResult run();

  /// Returns all that has been added to the cotangent of `value`, or null.
  Value finish(Value value);
  /// Returns that, or zeros, in the type of `variable`.
  Value getGradient(Value variable);

private:
  bool dependsOnActive(Operation *op);
  Operation *findEscapingBits(Operation *op);
  Value buildJoined(Value whole, ArrayRef<tensor::ExtractSliceOp> slices);
  Value castToShapeOf(Value tensor, Value like);

  LogicalResult propagateAll(Operation *&op);
  LogicalResult propagate(Operation *op, Value cotangent);
  LogicalResult propagate(GenericOp op, Value cotangent);
  LogicalResult propagateScalar(Operation *op, Value cotangent);

  // In `ControlFlowDerivatives.cpp`. A result's cotangent may be null.
  LogicalResult propagate(scf::IfOp op, ArrayRef<Value> seeds);
  /// Returns the forward loop, which may have been replaced.
  FailureOr<scf::ForOp> propagate(scf::ForOp op, ArrayRef<Value> seeds);

  ImplicitLocOpBuilder b;
  SmallVector<Operation *> forward;
  DenseSet<Value> variables, active;
  DenseMap<Value, Value> cotangents;
  /// The slices of each tensor whose cotangents are still to be added to its.
  DenseMap<Value, SmallVector<tensor::ExtractSliceOp>> pendingSlices;
  /// Loops that have left the block. Callers may still hold their values as
  /// keys.
  SmallVector<OwningOpRef<scf::ForOp>> replaced;
};

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_BACKWARD_H
