//===- LoweringContext.h - Lowering one op to sweeps ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOWERINGCONTEXT_H
#define EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOWERINGCONTEXT_H

#include "SourceOpInfo.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

namespace mlir::ew {

/// Builds what replaces one op, before it, with the checks that the op needs.
///
/// In a check's message `{0}` to `{9}` stand for its values. A check that is
/// known to hold builds nothing; one that is known to fail is a diagnostic.
class Lowering : public ImplicitLocOpBuilder {
public:
  Lowering(Operation *op, const Labels &labels)
      : ImplicitLocOpBuilder(labels.origin, op), op(op), labels(labels) {}

  const Labels &getLabels() const { return labels; }

  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(*this, value);
  }
  Value extent(Value tensor, int64_t axis) {
    return sweep::buildExtent(*this, tensor, axis);
  }
  Value compare(arith::CmpIPredicate predicate, Value left, Value right) {
    return createOrFold<arith::CmpIOp>(predicate, left, right);
  }
  Value isEqual(Value left, Value right);

  void require(Value condition, const Twine &message, ValueRange values = {});

  /// Checks that two indices, `{0}` and `{1}`, are equal. Returns one of them:
  /// a constant, if either is.
  Value requireEqual(Value left, Value right, const Twine &message);

  /// Checks that `tensor` has the static extents of `type`.
  void requireType(Value tensor, Type type);

  /// Reports that the op cannot be compiled.
  InFlightDiagnostic refuse();

  /// Replaces the op's results, after checking them against their types.
  void replaceOp(ValueRange results);

  /// Fails if a diagnostic was reported.
  LogicalResult getStatus() const { return status; }

private:
  Operation *op;
  const Labels &labels;
  LogicalResult status = success();
};

/// Converts to an op's `type`, and from there to that of its arithmetic.
Value convertOperand(Lowering &l, Value operand, Type type);

/// Builds the `arith` or `math` op `op` on scalar `operands`, with its results'
/// element types. It is defined for all inputs, and computes f16 and bf16 in
/// f32. A division is guarded by a `sweep.guard`.
SmallVector<Value> buildArithmetic(ImplicitLocOpBuilder &builder, Operation *op,
                                   ValueRange operands);

/// Builds an integer division that fails on a zero divisor, and wraps on
/// lowest / -1.
Value buildSignedDivision(ImplicitLocOpBuilder &builder, Value left,
                          Value right);

// Each lowers `op` and returns true, if it is one of its kind.
bool lowerGraphOp(Lowering &lowering, Operation *op);
bool lowerDenseOp(Lowering &lowering, Operation *op);
bool lowerDropout(Lowering &lowering, Operation *op);
bool lowerPlaceOp(Lowering &lowering, Operation *op);
bool lowerRankOp(Lowering &lowering, Operation *op);
bool lowerShapeOp(Lowering &lowering, Operation *op);
bool lowerTransformOp(Lowering &lowering, Operation *op);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOWERINGCONTEXT_H
