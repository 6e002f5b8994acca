//===- VectorMath.cpp - Elementary functions on vectors of f32 ------------===//
//
// A call of the C library takes one lane at a time, and rounds differently from
// a GPU's. So these functions are spelled out in arithmetic that every target
// has.
//
// `erf`, `exp` and `tanh` are upstream's. Its other approximations would change
// users' results: its `log` clamps subnormal numbers, its `sin` and `cos` lose
// digits as the angle grows, and it has no `pow`.
//
//===----------------------------------------------------------------------===//

#include "VectorMath.h"

#include "edgewise/Dialect/Sweep/Utils/Term.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cfloat>
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Building blocks
//===----------------------------------------------------------------------===//

static Value compare(Term left, CmpFPredicate predicate, double right) {
  return CmpFOp::create(left.b, predicate, left.value,
                        left.constant(right).value);
}

static Term fuse(Term left, double right, Term addend) {
  return left.apply<math::FmaOp>(left.constant(right), addend);
}

/// Takes the coefficients from the highest power down.
static Term evaluatePolynomial(Term x, ArrayRef<double> coefficients) {
  Value sum = x.constant(coefficients.front()).value;
  for (double coefficient : coefficients.drop_front())
    sum = math::FmaOp::create(x.b, sum, x.value, x.constant(coefficient).value);
  return {x.b, sum};
}

static Value toBits(Term x) {
  unsigned width = getElementTypeOrSelf(x.value).getIntOrFloatBitWidth();
  return BitcastOp::create(
      x.b, withElementType(x.value, x.b.getIntegerType(width)), x.value);
}

static Term fromBits(Value bits, Term like) {
  return {like.b, BitcastOp::create(like.b, like.value.getType(), bits)};
}

template <typename Op>
static Value applyToBits(ImplicitLocOpBuilder &b, Value bits, int64_t operand) {
  return Op::create(b, bits, createScalar(b, bits.getType(), operand));
}

static Term widen(Term x) {
  return {x.b, ExtFOp::create(x.b, withElementType(x.value, x.b.getF64Type()),
                              x.value)};
}

static Term narrow(Term x) {
  return {x.b, TruncFOp::create(x.b, withElementType(x.value, x.b.getF32Type()),
                                x.value)};
}

/// Adding these rounds a small number to an integer, which then stands in the
/// low bits of the sum. Unlike a conversion, that is defined for NaN.
constexpr double kRounderF32 = 0x1.8p23, kRounderF64 = 0x1.8p52;

namespace {
/// `mantissa * 2^exponent`, with a mantissa within a factor of sqrt(2) of one.
struct SplitFloat {
  Term mantissa;
  Term exponent;
};
} // namespace

/// Takes a positive, normal `x`.
static SplitFloat splitNormal(Term x) {
  constexpr int64_t kMantissaBits = 23, kBitsOfRootHalf = 0x3f3504f3;
  ImplicitLocOpBuilder &b = x.b;
  Value bits = applyToBits<SubIOp>(b, toBits(x), kBitsOfRootHalf);
  Value exponent = SIToFPOp::create(
      b, x.value.getType(), applyToBits<ShRSIOp>(b, bits, kMantissaBits));
  bits = applyToBits<AndIOp>(b, bits, (1 << kMantissaBits) - 1);
  return {fromBits(applyToBits<AddIOp>(b, bits, kBitsOfRootHalf), x),
          {b, exponent}};
}

/// Takes a positive, finite `x`.
static SplitFloat split(Term x) {
  Value isSubnormal = compare(x, CmpFPredicate::OLT, FLT_MIN);
  auto [mantissa, exponent] = splitNormal((x * 0x1p23).onlyIf(isSubnormal, x));
  return {mantissa, (exponent + -23).onlyIf(isSubnormal, exponent)};
}

/// Returns a logarithm of `x`, given what it is for a positive, finite `x`.
static Term completeLogarithm(Term x, Term logarithm) {
  Term limit = x.constant(-INFINITY).onlyIf(compare(x, CmpFPredicate::OEQ, 0),
                                            x.constant(NAN));
  return logarithm.onlyIf(compare(x, CmpFPredicate::OLT, INFINITY), x)
      .onlyIf(compare(x, CmpFPredicate::OGT, 0), limit);
}

//===----------------------------------------------------------------------===//
// Logarithms and powers
//===----------------------------------------------------------------------===//

/// The coefficients are those of Cephes's `logf`.
static Term buildFiniteLog(SplitFloat x) {
  Term f = x.mantissa + -1;
  Term series = evaluatePolynomial(
      f, {7.0376836292e-2, -1.1514610310e-1, 1.1676998740e-1, -1.2420140846e-1,
          1.4249322787e-1, -1.6668057665e-1, 2.0000714765e-1, -2.4999993993e-1,
          3.3333331174e-1, -0.5});
  return fuse(x.exponent, std::numbers::ln2,
              (f * f).apply<math::FmaOp>(series, f));
}

static Term buildLog(Term x) {
  return completeLogarithm(x, buildFiniteLog(split(x)));
}

static Term buildLog1p(Term x) {
  // What the sum has lost matters only while it is near 1. There, 2 - sum is
  // close enough to its reciprocal to spare a division.
  Term sum = x + 1, lost = x - (sum + -1), room = x.constant(2) - sum;
  Term slope = room.onlyIf(compare(room, CmpFPredicate::OGT, 0), x.constant(0));
  Term logarithm =
      lost.apply<math::FmaOp>(slope, buildFiniteLog(splitNormal(sum)));
  return completeLogarithm(sum, logarithm.apply<math::CopySignOp>(x));
}

/// Returns `2^(y * log2(x))` for an `x` that is not negative. The product
/// magnifies the error of the logarithm, so both are formed in f64.
static Term buildPositivePower(Term x, Term y) {
  using std::numbers::ln2;
  auto [mantissa, exponent] = split(x);
  Term m = widen(mantissa), s = (m + -1) / (m + 1);
  Term atanh = s * evaluatePolynomial(s * s, {1. / 13, 1. / 11, 1. / 9, 1. / 7,
                                              1. / 5, 1. / 3, 1});
  Term product = widen(y) * completeLogarithm(widen(x), fuse(atanh, 2 / ln2,
                                                             widen(exponent)));

  // Past these bounds the result is 0 or infinite in f32.
  constexpr double kBound = 200;
  Term below = product.onlyIf(compare(product, CmpFPredicate::ULT, kBound),
                              m.constant(kBound));
  Term t = below.onlyIf(compare(below, CmpFPredicate::UGT, -kBound),
                        m.constant(-kBound));
  Term rounded = t + kRounderF64;
  Term fraction = evaluatePolynomial(
      (t - (rounded + -kRounderF64)) * ln2,
      {1. / 40320, 1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 0.5, 1, 1});
  constexpr int64_t kBias = 1023, kMantissaBits = 52;
  Value scale = applyToBits<ShLIOp>(
      x.b, applyToBits<AddIOp>(x.b, toBits(rounded), kBias), kMantissaBits);
  return narrow(fraction * fromBits(scale, m));
}

static Term buildPower(Term x, Term y) {
  auto isInteger = [](Term value) {
    return compare(value - value.apply<math::FloorOp>(), CmpFPredicate::UEQ, 0);
  };
  Term one = x.constant(1), base = x.apply<math::AbsFOp>();
  Term magnitude = one.onlyIf(compare(base, CmpFPredicate::OEQ, 1),
                              buildPositivePower(base, y));
  Term ofInteger = magnitude.onlyIf(isInteger(y * 0.5),
                                    magnitude.apply<math::CopySignOp>(x));
  Value hasNoRoot = AndIOp::create(x.b, compare(x, CmpFPredicate::OLT, 0),
                                   compare(x, CmpFPredicate::OGT, -INFINITY));
  Term power = ofInteger.onlyIf(isInteger(y),
                                x.constant(NAN).onlyIf(hasNoRoot, magnitude));
  Value isOne = OrIOp::create(x.b, compare(x, CmpFPredicate::OEQ, 1),
                              compare(y, CmpFPredicate::OEQ, 0));
  return one.onlyIf(isOne, y.onlyIf(y, CmpFPredicate::UNO, y, power));
}

//===----------------------------------------------------------------------===//
// Angles
//===----------------------------------------------------------------------===//

/// Returns `x` less the nearest multiple of pi/2, and an integer that equals
/// that multiple modulo 4, for any `x` (Payne and Hanek). Each piece of 2/pi
/// has 24 bits, so its product with `x` is exact in f64.
static SmallVector<Value> reduceLargeAngle(Term x) {
  constexpr double kPieces[] = {0xA2F983p-24,  0x6E4E44p-48,  0x1529FCp-72,
                                0x2757D1p-96,  0xF534DDp-120, 0xC0DB62p-144,
                                0x95993Cp-168, 0x439041p-192};
  Term wide = widen(x);
  Value sum = wide.constant(0).value;
  for (double piece : kPieces) {
    Term product = wide * piece;
    Term turns = (product * 0.25).apply<math::RoundEvenOp>();
    sum = AddFOp::create(x.b, sum, fuse(turns, -4, product).value);
  }
  Term quarters = {x.b, sum}, nearest = quarters.apply<math::RoundEvenOp>();
  return {narrow((quarters - nearest) * (std::numbers::pi / 2)).value,
          toBits(narrow(nearest) + kRounderF32)};
}

/// Like that, for an `x` that is not negative. Usually it is small enough for
/// pi/2 in three parts (Cody and Waite).
static std::pair<Term, Value> reduceAngle(Term x) {
  constexpr double kMaxSmall = 1e5;
  ImplicitLocOpBuilder &b = x.b;
  Term rounded = fuse(x, 2 / std::numbers::pi, x.constant(kRounderF32));
  Term multiple = rounded + -kRounderF32;
  SmallVector<Value> small = {x.value, toBits(rounded)};
  for (double part : {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50})
    small[0] = fuse(multiple, -part, {b, small[0]}).value;

  Value isLarge = compare(x, CmpFPredicate::OGT, kMaxSmall),
        isAnyLarge = isLarge;
  if (isa<VectorType>(isLarge.getType()))
    isAnyLarge =
        vector::ReductionOp::create(b, vector::CombiningKind::OR, isLarge);
  auto choice = scf::IfOp::create(
      b, isAnyLarge,
      [&](OpBuilder &, Location) {
        // No lane's bits may depend on its neighbours.
        SmallVector<Value> mixed = reduceLargeAngle(x);
        for (auto [own, other] : llvm::zip_equal(mixed, small))
          own = SelectOp::create(b, isLarge, own, other);
        scf::YieldOp::create(b, mixed);
      },
      [&](OpBuilder &, Location) { scf::YieldOp::create(b, small); });
  return {{b, choice.getResult(0)}, choice.getResult(1)};
}

/// Returns the sine of `|x| + quarters * pi/2`. The coefficients are those of
/// Cephes's `sinf` and `cosf`.
static Term buildShiftedSine(Term x, int64_t quarters) {
  ImplicitLocOpBuilder &b = x.b;
  auto [r, multiple] = reduceAngle(x.apply<math::AbsFOp>());
  Term z = r * r;
  Term sine = (r * z).apply<math::FmaOp>(
      evaluatePolynomial(z,
                         {-1.9515295891e-4, 8.3321608736e-3, -1.6666654611e-1}),
      r);
  Term cosine =
      evaluatePolynomial(z, {2.443315711809948e-5, -1.388731625493765e-3,
                             4.166664568298827e-2, -0.5, 1});
  Value quadrant = applyToBits<AddIOp>(b, multiple, quarters);
  auto isSet = [&](int64_t bit) -> Value {
    return CmpIOp::create(b, CmpIPredicate::ne,
                          applyToBits<AndIOp>(b, quadrant, bit),
                          createScalar(b, quadrant.getType(), 0));
  };
  Term value = cosine.onlyIf(isSet(1), sine);
  return (-value).onlyIf(isSet(2), value);
}

static Term buildSin(Term x) {
  return buildShiftedSine(x, 0) * x.constant(1).apply<math::CopySignOp>(x);
}

static Term buildCos(Term x) { return buildShiftedSine(x, 1); }

/// The coefficients are those of SLEEF's `atanf`.
static Term buildAtan2(Term y, Term x) {
  using std::numbers::pi;
  Term across = x.apply<math::AbsFOp>(), up = y.apply<math::AbsFOp>();
  Value isSteep = compare(up - across, CmpFPredicate::OGT, 0);
  Term quotient = across.onlyIf(isSteep, up) / up.onlyIf(isSteep, across);
  // Two zeros, or two infinities, have no quotient.
  Term ofEqual = up.onlyIf(compare(up, CmpFPredicate::OEQ, 0), x.constant(1));
  Term t = ofEqual.onlyIf(up, CmpFPredicate::OEQ, across, quotient), z = t * t;
  Term inOctant = (t * z).apply<math::FmaOp>(
      evaluatePolynomial(z, {2.82363896e-3, -1.59569029e-2, 4.25049886e-2,
                             -7.48900920e-2, 1.06347933e-1, -1.42027363e-1,
                             1.99926957e-1, -3.33331019e-1}),
      t);
  Term inQuadrant = (-inOctant + pi / 2).onlyIf(isSteep, inOctant);
  Value isLeft =
      compare(x.constant(1).apply<math::CopySignOp>(x), CmpFPredicate::OLT, 0);
  return (-inQuadrant + pi)
      .onlyIf(isLeft, inQuadrant)
      .apply<math::CopySignOp>(y);
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

template <typename Op, auto Build>
static LogicalResult approximate(Op op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Term first = {b, op->getOperand(0)};
  if constexpr (std::is_invocable_v<decltype(Build), Term>)
    rewriter.replaceOp(op, Build(first).value);
  else
    rewriter.replaceOp(op, Build(first, {b, op->getOperand(1)}).value);
  return success();
}

void ew::codegen::populateVectorMathPatterns(RewritePatternSet &patterns) {
  patterns.add(approximate<math::Atan2Op, buildAtan2>);
  patterns.add(approximate<math::CosOp, buildCos>);
  patterns.add(approximate<math::Log1pOp, buildLog1p>);
  patterns.add(approximate<math::LogOp, buildLog>);
  patterns.add(approximate<math::PowFOp, buildPower>);
  patterns.add(approximate<math::SinOp, buildSin>);
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return llvm::is_contained({math::ErfOp::getOperationName(),
                               math::ExpOp::getOperationName(),
                               math::TanhOp::getOperationName()},
                              name);
  });
}
