//===- ScalarDerivatives.cpp - Derivatives of scalar ops ------------------===//

#include "ScalarDerivatives.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Term.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;
using namespace mlir::math;

InFlightDiagnostic sweep::emitNotDifferentiable(Operation *op) {
  // Of the ops that lowering makes, only this one has no gradient.
  StringRef name = isa<ewrt::ParallelDoOp>(op)
                       ? ew::ParallelDoOp::getOperationName()
                       : op->getName().getStringRef();
  return emitError(op->getLoc()) << "cannot differentiate '" << name << "'";
}

/// Returns `g` times the derivative of `y = op(x)`.
static Value differentiateUnary(Operation *op, Term g, Term x, Term y) {
  using namespace std::numbers;
  auto gaussian = [&] { return (-(x * x)).apply<ExpOp>() * (2 * inv_sqrtpi); };
  auto inverseRoot = [&](Term square) { return g * square.apply<RsqrtOp>(); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](NegFOp) { return (-g).value; })
      .Case([&](AbsFOp) {
        Term zero = g.constant(0);
        return g
            .onlyIf(x, CmpFPredicate::OGT, zero,
                    (-g).onlyIf(x, CmpFPredicate::OLT, zero, zero))
            .value;
      })
      .Case([&](ExpOp) { return (g * y).value; })
      .Case([&](Exp2Op) { return (g * y * ln2).value; })
      .Case([&](ExpM1Op) { return (g * x.apply<ExpOp>()).value; })
      .Case([&](LogOp) { return (g / x).value; })
      .Case([&](Log2Op) { return (g / (x * ln2)).value; })
      .Case([&](Log10Op) { return (g / (x * ln10)).value; })
      .Case([&](Log1pOp) { return (g / (x + 1)).value; })
      .Case([&](SqrtOp) { return (g / (y * 2)).value; })
      .Case([&](RsqrtOp) { return (g * y * y * y * -0.5).value; })
      .Case([&](CbrtOp) { return (g / (y * y * 3)).value; })
      .Case([&](SinOp) { return (g * x.apply<CosOp>()).value; })
      .Case([&](CosOp) { return (-g * x.apply<SinOp>()).value; })
      .Case([&](TanOp) { return (g * (y * y + 1)).value; })
      .Case([&](SinhOp) { return (g * x.apply<CoshOp>()).value; })
      .Case([&](CoshOp) { return (g * x.apply<SinhOp>()).value; })
      .Case([&](TanhOp) { return (g * (-(y * y) + 1)).value; })
      .Case([&](AsinOp) { return inverseRoot(-(x * x) + 1).value; })
      .Case([&](AcosOp) { return (-inverseRoot(-(x * x) + 1)).value; })
      .Case([&](AtanOp) { return (g / (x * x + 1)).value; })
      .Case([&](AsinhOp) { return inverseRoot(x * x + 1).value; })
      .Case([&](AcoshOp) { return inverseRoot(x * x + -1).value; })
      .Case([&](AtanhOp) { return (g / (-(x * x) + 1)).value; })
      .Case([&](ErfOp) { return (g * gaussian()).value; })
      .Case([&](ErfcOp) { return (-g * gaussian()).value; })
      .Case<CeilOp, FloorOp, RoundOp, RoundEvenOp, math::TruncOp>(
          [&](auto) { return g.constant(0).value; })
      .Default(Value());
}

/// Returns `g` times the derivative of `y` by its operand `x`, which is the
/// first of two if `isFirst`.
static Value differentiateBinary(Operation *op, bool isFirst, Term g, Term x,
                                 Term other, Term y) {
  // The winner gets it all, and a tie half each.
  auto share = [&](CmpFPredicate loses) {
    Term won = (g * 0.5).onlyIf(x, CmpFPredicate::OEQ, other, g);
    return g.constant(0).onlyIf(x, loses, other, won).value;
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddFOp) { return g.value; })
      .Case([&](SubFOp) { return (isFirst ? g : -g).value; })
      .Case([&](MulFOp) { return (g * other).value; })
      .Case([&](DivFOp) { return (isFirst ? g / other : -g * y / x).value; })
      .Case([&](RemFOp) {
        return (isFirst ? g : -g * (other / x).apply<math::TruncOp>()).value;
      })
      .Case<MaximumFOp, MaxNumFOp>(
          [&](auto) { return share(CmpFPredicate::OLT); })
      .Case<MinimumFOp, MinNumFOp>(
          [&](auto) { return share(CmpFPredicate::OGT); })
      .Case([&](PowFOp) {
        // Either is 0 where the other operand is. The formula must be finite
        // there too, or its own derivative would be 0 times infinity.
        Term zero = g.constant(0);
        auto unlessZero = [&](Term term, Term instead) {
          return term.onlyIf(other, CmpFPredicate::UNE, zero, instead);
        };
        Term slope = isFirst
                         ? other * x.apply<PowFOp>(unlessZero(other + -1, zero))
                         : unlessZero(y, zero) *
                               unlessZero(other, g.constant(1)).apply<LogOp>();
        return unlessZero(g * slope, zero).value;
      })
      .Case([&](Atan2Op) {
        // At the origin it is 0, as in PyTorch.
        Term square = x * x + other * other, zero = g.constant(0);
        Term divisor =
            square.onlyIf(square, CmpFPredicate::UNE, zero, g.constant(1));
        return ((isFirst ? g : -g) * other / divisor).value;
      })
      .Case([&](CopySignOp) {
        Term one = g.constant(1);
        return (isFirst ? g * one.apply<CopySignOp>(x) *
                              one.apply<CopySignOp>(other)
                        : g.constant(0))
            .value;
      })
      .Default(Value());
}

FailureOr<Value> sweep::buildOperandCotangent(ImplicitLocOpBuilder &builder,
                                              OpOperand &operand,
                                              Value cotangent) {
  Operation *op = operand.getOwner();
  unsigned number = operand.getOperandNumber();
  Term g = {builder, cotangent}, x = {builder, operand.get()};
  Term y = {builder, op->getResult(0)};
  auto getOperand = [&](unsigned other) {
    return Term{builder, op->getOperand(other)};
  };

  if (isa<ExtFOp, TruncFOp>(op))
    return convertElement(builder, cotangent,
                          getArithmeticType(x.value.getType()));
  if (auto select = dyn_cast<SelectOp>(op)) {
    Value zero = g.constant(0).value;
    return SelectOp::create(builder, select.getCondition(),
                            number == 1 ? cotangent : zero,
                            number == 1 ? zero : cotangent)
        .getResult();
  }
  if (isa<FmaOp>(op))
    return (number == 2 ? g : g * getOperand(1 - number)).value;

  Value result;
  if (op->getNumResults() == 1 && op->getNumOperands() == 1)
    result = differentiateUnary(op, g, x, y);
  else if (op->getNumResults() == 1 && op->getNumOperands() == 2)
    result =
        differentiateBinary(op, number == 0, g, x, getOperand(1 - number), y);
  if (!result)
    return emitNotDifferentiable(op);
  return result;
}
