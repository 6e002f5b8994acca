//===- LoopNest.h - A structured op, as loops around its body ---*- C++ -*-===//
//
// A `linalg` op becomes several sweeps: one for each result, and more for its
// indices, assertions and selections. Each computes some value of the body,
// over only the loops that it needs.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOOPNEST_H
#define EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOOPNEST_H

#include "LoweringContext.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ew {

/// A tensor that holds a value for each iteration of some loops.
struct LoopTensor {
  /// Returns those loops, in the order of the tensor's axes.
  SmallVector<int> getLoops() const;

  Value tensor;
  /// The loop of each axis, or `kUnit`.
  SmallVector<int> axes;
};

/// The loops of a structured op, and the tensors that its body reads.
struct LoopNest {
  LoopNest(LoweringContext &context, linalg::LinalgOp op)
      : context(context), op(op) {}

  /// Returns `value` and all that the body computes it from, up to the values
  /// that are read from tensors or that `known` maps.
  SetVector<Value> findSources(Value value, const IRMapping &known = {}) const;

  /// Returns the loops along which `value` varies.
  sweep::AxisSet findLoops(Value value) const;

  /// Returns whether `value` depends on earlier iterations.
  bool isCarried(Value value) const;

  SmallVector<int> getReducedLoops() const;
  SmallVector<Value> getExtents(ArrayRef<int> loops) const;

  /// Returns the initial value of a result, which has that result's axes.
  LoopTensor getInit(OpOperand &init) const;

  LoweringContext &context;
  mutable linalg::LinalgOp op;
  /// One for each loop.
  SmallVector<Value> extents;
  /// The tensors of the body's arguments, and of its `tensor.extract`s.
  llvm::MapVector<Value, LoopTensor> reads;
  /// The loops that stand at one iteration, with its number.
  DenseMap<int, Value> fixed;
};

/// A dense sweep that is being built over some loops of a nest.
class LoopSweep {
public:
  /// The result will vary along `kept`, and be folded along `folded`.
  LoopSweep(const LoopNest &nest, ArrayRef<int> kept,
            ArrayRef<int> folded = {});

  ImplicitLocOpBuilder &getBuilder() { return sweep.bodyBuilder; }

  /// Returns the current element of `source`.
  Value read(LoopTensor source);

  /// Returns the number of the current iteration of `loops`, as an i64.
  Value getPosition(ArrayRef<int> loops);

  /// Returns the sweep's copy of a value of the op's body.
  Value get(Value value);

  /// Makes `replacement` stand for a value of the op's body.
  void substitute(Value value, Value replacement) {
    copies.map(value, replacement);
  }

  Value fold(Value value, arith::AtomicRMWKind kind);

  /// Builds the sweep. Its result has `axes`, which are the kept loops and any
  /// units.
  LoopTensor build(Value value, ArrayRef<int> axes);

private:
  const LoopNest &nest;
  sweep::SweepBuilder sweep;
  SmallVector<int> axisOfLoop;
  sweep::AxisSet foldedAxes;
  IRMapping copies;
};

/// Returns the loop of each axis that `map` indexes by one, or else `kUnit`.
SmallVector<int> getLoopsOfAxes(AffineMap map);

/// Returns the members of `loops`, in order.
SmallVector<int> listLoops(sweep::AxisSet loops);

/// Returns the loop whose `linalg.index` is `value`, apart from casts.
std::optional<int> matchLoopIndex(Value value);

/// Returns the product of `extents`.
Value buildCount(ImplicitLocOpBuilder &builder, ValueRange extents);

/// Returns a view of `tensor` that has one axis.
Value buildFlat(ImplicitLocOpBuilder &builder, Value tensor);

/// Converts among `index` and the integers, which are taken as signed.
Value castInteger(ImplicitLocOpBuilder &builder, Value value, Type type);

/// Returns the elements that `op`, in the body, extracts.
LoopTensor lowerExtraction(const LoopNest &nest, tensor::ExtractOp op);

/// Fails the call unless `op`, in the body, holds in every iteration.
void lowerAssertion(const LoopNest &nest, cf::AssertOp op);

/// Returns the results of a nest that has reduction loops.
SmallVector<Value> lowerReductions(const LoopNest &nest);

/// Returns the result for `init` if it is a selection, such as an argmax, and
/// otherwise null.
Value lowerSelection(const LoopNest &nest, OpOperand &init);

/// Returns the reduction that combines its values by `op`, which may be null.
std::optional<arith::AtomicRMWKind> matchCombiner(Operation *op);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOOPNEST_H
