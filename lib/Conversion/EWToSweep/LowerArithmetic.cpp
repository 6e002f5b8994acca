//===- LowerArithmetic.cpp - Upstream's scalar ops, made safe -------------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

static Value guardDivisor(ImplicitLocOpBuilder &b, Value divisor) {
  Type type = divisor.getType();
  Value isNonzero =
      CmpIOp::create(b, CmpIPredicate::ne, divisor, createScalar(b, type, 0));
  return sweep::GuardOp::create(b, isNonzero, divisor, createScalar(b, type, 1),
                                "integer division by zero");
}

/// Divides by 1 in place of -1, which traps on the lowest value, and negates.
static Value buildSigned(ImplicitLocOpBuilder &b, Value left, Value right,
                         function_ref<Value(Value, Value)> divide) {
  Type type = left.getType();
  right = guardDivisor(b, right);
  Value isMinusOne =
      CmpIOp::create(b, CmpIPredicate::eq, right, createScalar(b, type, -1));
  Value result = divide(
      left, SelectOp::create(b, isMinusOne, createScalar(b, type, 1), right));
  Value negated = SubIOp::create(b, createScalar(b, type, 0), result);
  return SelectOp::create(b, isMinusOne, negated, result);
}

Value ew::buildSignedDivision(ImplicitLocOpBuilder &builder, Value left,
                              Value right) {
  return buildSigned(builder, left, right, [&](Value left, Value right) {
    return DivSIOp::create(builder, left, right);
  });
}

/// Builds `op` anew, without the flags that promise more than `semantics.md`.
static SmallVector<Value> rebuild(ImplicitLocOpBuilder &b, Operation *op,
                                  ValueRange operands, TypeRange types) {
  SmallVector<NamedAttribute> attributes;
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (!isa<FastMathFlagsAttr, IntegerOverflowFlagsAttr>(attribute.getValue()))
      attributes.push_back(attribute);
  return b
      .OpBuilder::create(op->getLoc(), op->getName().getIdentifier(), operands,
                         types, attributes)
      ->getResults();
}

SmallVector<Value> ew::buildArithmetic(ImplicitLocOpBuilder &builder,
                                       Operation *op, ValueRange operands) {
  auto types = llvm::map_to_vector(op->getResults(), [](Value result) {
    return getElementTypeOrSelf(result);
  });
  if (isa<ExtFOp, TruncFOp, SIToFPOp, FPToSIOp>(op))
    return {convertElement(builder, operands[0], types[0])};
  auto divide = [&](Value left, Value right) {
    return rebuild(builder, op, {left, right}, types).front();
  };
  if (isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp>(op))
    return {buildSigned(builder, operands[0], operands[1], divide)};
  if (isa<DivUIOp, RemUIOp, CeilDivUIOp>(op))
    return {divide(operands[0], guardDivisor(builder, operands[1]))};
  if (isa<BitcastOp, ConstantOp, SelectOp, StopGradientOp>(op))
    return rebuild(builder, op, operands, types);

  auto widened = llvm::map_to_vector(operands, [&](Value operand) {
    return convertElement(builder, operand,
                          getArithmeticType(operand.getType()));
  });
  // Upstream's expansion of this op swaps its bounds.
  if (isa<math::ClampFOp>(op)) {
    Value raised = MaximumFOp::create(builder, widened[0], widened[1]);
    return {convertElement(
        builder, MinimumFOp::create(builder, raised, widened[2]), types[0])};
  }
  // A GPU has the two only apart.
  if (isa<math::SincosOp>(op))
    return {convertElement(builder, math::SinOp::create(builder, widened[0]),
                           types[0]),
            convertElement(builder, math::CosOp::create(builder, widened[0]),
                           types[1])};
  // LLVM has no power of a vector by a vector of integers.
  if (isa<math::FPowIOp>(op)) {
    Value exponent = convertElement(builder, widened[1], widened[0].getType());
    return {convertElement(builder,
                           math::PowFOp::create(builder, widened[0], exponent),
                           types[0])};
  }
  SmallVector<Value> results = rebuild(
      builder, op, widened, llvm::map_to_vector(types, getArithmeticType));
  for (auto [result, type] : llvm::zip_equal(results, types))
    result = convertElement(builder, result, type);
  return results;
}
