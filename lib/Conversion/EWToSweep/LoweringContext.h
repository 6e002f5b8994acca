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
class LoweringContext : public ImplicitLocOpBuilder {
public:
  LoweringContext(Operation *op, const SourceOpInfo &source)
      : ImplicitLocOpBuilder(source.origin, op), op(op), source(source) {}

  const SourceOpInfo &getSourceInfo() const { return source; }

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
  const SourceOpInfo &source;
  LogicalResult status = success();
};

/// Converts to an op's `type`, and from there to that of its arithmetic.
Value convertOperand(LoweringContext &context, Value operand, Type type);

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
bool lowerGraphOp(LoweringContext &context, Operation *op);
bool lowerAssertion(LoweringContext &context, Operation *op);
bool lowerDenseOp(LoweringContext &context, Operation *op);
bool lowerDropout(LoweringContext &context, Operation *op);
bool lowerPlaceOp(LoweringContext &context, Operation *op);
bool lowerRankOp(LoweringContext &context, Operation *op);
bool lowerShapeOp(LoweringContext &context, Operation *op);
bool lowerStructuredOp(LoweringContext &context, Operation *op);
bool lowerTransformOp(LoweringContext &context, Operation *op);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWTOSWEEP_LOWERINGCONTEXT_H
