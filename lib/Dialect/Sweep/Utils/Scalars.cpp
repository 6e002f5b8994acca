//===- Scalars.cpp - Arithmetic on single elements ------------------------===//

#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

Type sweep::getArithmeticType(Type type) {
  return type.isF16() || type.isBF16() ? Float32Type::get(type.getContext())
                                       : type;
}

bool sweep::isApproximated(Operation *op) {
  return isa<math::Atan2Op, math::CosOp, math::ErfOp, math::ExpOp,
             math::Log1pOp, math::LogOp, math::PowFOp, math::SinOp,
             math::TanhOp>(op) &&
         !getElementTypeOrSelf(op->getResult(0)).isF64();
}

bool sweep::needsMathLibrary(Operation *op) {
  if (!isa_and_nonnull<math::MathDialect>(op->getDialect()))
    return isa<RemFOp>(op);
  return !isApproximated(op) &&
         isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
         !isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
              math::FmaOp, math::RoundEvenOp, math::RoundOp, math::RsqrtOp,
              math::SqrtOp, math::TruncOp>(op);
}

static Value createConstant(ImplicitLocOpBuilder &builder, Type type,
                            TypedAttr scalar) {
  if (auto vector = dyn_cast<VectorType>(type))
    scalar = SplatElementsAttr::get(vector, scalar);
  return ConstantOp::create(builder, scalar);
}

Value sweep::createFloat(ImplicitLocOpBuilder &builder, Type type,
                         double value) {
  return createConstant(
      builder, type, builder.getFloatAttr(getElementTypeOrSelf(type), value));
}

Value sweep::createScalar(ImplicitLocOpBuilder &builder, Type type,
                          int64_t value) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return createFloat(builder, type, static_cast<double>(value));
  return createConstant(builder, type, builder.getIntegerAttr(element, value));
}

Type sweep::withElementType(Value value, Type element) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(element) : element;
}

Value sweep::roundToOddF32(ImplicitLocOpBuilder &b, Value value) {
  Value nearest =
      TruncFOp::create(b, withElementType(value, b.getF32Type()), value);
  Value widened = ExtFOp::create(b, value.getType(), nearest);
  Value isInexact = CmpFOp::create(b, CmpFPredicate::ONE, widened, value);
  Value magnitude = math::AbsFOp::create(b, value);
  Value roundedUp = CmpFOp::create(b, CmpFPredicate::OGT,
                                   math::AbsFOp::create(b, widened), magnitude);

  Type i32 = withElementType(value, b.getI32Type());
  Value bits = BitcastOp::create(b, i32, nearest);
  bits = SubIOp::create(b, bits, ExtUIOp::create(b, i32, roundedUp));
  bits = OrIOp::create(b, bits, ExtUIOp::create(b, i32, isInexact));
  return BitcastOp::create(b, nearest.getType(), bits);
}

/// Converts an integer to f64, rounding to odd where it has too many bits.
static Value roundToOddF64(ImplicitLocOpBuilder &b, Value value) {
  Type type = value.getType();
  if (type.isInteger(64)) {
    constexpr int64_t kExact = int64_t{1} << 53, kLostBits = (1 << 11) - 1;
    Value lostBits = createScalar(b, type, kLostBits);
    Value sticky =
        AddIOp::create(b, AndIOp::create(b, value, lostBits), lostBits);
    Value odd = OrIOp::create(b, value, sticky);
    odd = AndIOp::create(b, odd, createScalar(b, type, ~kLostBits));
    Value biased = AddIOp::create(b, value, createScalar(b, type, kExact));
    Value isExact = CmpIOp::create(b, CmpIPredicate::ule, biased,
                                   createScalar(b, type, 2 * kExact));
    value = SelectOp::create(b, isExact, value, odd);
  }
  return SIToFPOp::create(b, b.getF64Type(), value);
}

static Value convertFloatToFloat(ImplicitLocOpBuilder &b, Value value,
                                 Type type) {
  if (value.getType() == type)
    return value;
  if (type.isF64())
    return ExtFOp::create(b, type, value);
  return TruncFOp::create(b, type, value);
}

static Value convertFloatToInteger(ImplicitLocOpBuilder &b, Value value,
                                   Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  double limit = std::ldexp(1.0, static_cast<int>(width) - 1);
  Value result = FPToSIOp::create(b, type, value);
  auto replaceIf = [&](CmpFPredicate predicate, double bound,
                       int64_t replacement) {
    Value other = createFloat(b, value.getType(), bound);
    Value condition = CmpFOp::create(b, predicate, value, other);
    result = SelectOp::create(b, condition, createScalar(b, type, replacement),
                              result);
  };
  replaceIf(CmpFPredicate::OGE, limit, llvm::maxIntN(width));
  replaceIf(CmpFPredicate::OLE, -limit, llvm::minIntN(width));
  replaceIf(CmpFPredicate::UNO, 0, 0);
  return result;
}

Value sweep::convertElement(ImplicitLocOpBuilder &builder, Value value,
                            Type type) {
  Type from = value.getType();
  if (from == type)
    return value;

  if (isa<FloatType>(from)) {
    if (Type wide = getArithmeticType(from); wide != from)
      value = ExtFOp::create(builder, wide, value);
    return isa<FloatType>(type) ? convertFloatToFloat(builder, value, type)
                                : convertFloatToInteger(builder, value, type);
  }

  // An integer that f32 would round overflows f16 anyway, but not bf16.
  if (type.isBF16())
    return TruncFOp::create(
        builder, type, roundToOddF32(builder, roundToOddF64(builder, value)));
  if (isa<FloatType>(type))
    return convertFloatToFloat(
        builder, SIToFPOp::create(builder, getArithmeticType(type), value),
        type);
  if (type.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth())
    return ExtSIOp::create(builder, type, value);
  return TruncIOp::create(builder, type, value);
}
