//===- Term.h - Floats with operators that build ops ------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_TERM_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_TERM_H

#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::sweep {

/// A float in the IR, or a vector of them, with operators that build ops. So a
/// derivative or an approximation reads as its formula.
struct Term {
  ImplicitLocOpBuilder &b;
  Value value;

  template <typename Op, typename... Others>
  Term apply(Others... others) const {
    return {b, Op::create(b, value, others.value...)};
  }
  Term constant(double number) const {
    return {b, createFloat(b, value.getType(), number)};
  }
  /// Returns this where `condition` holds, and otherwise `other`.
  Term onlyIf(Value condition, Term other) const {
    return {b, arith::SelectOp::create(b, condition, value, other.value)};
  }
  Term onlyIf(Term left, arith::CmpFPredicate predicate, Term right,
              Term other) const {
    return onlyIf(arith::CmpFOp::create(b, predicate, left.value, right.value),
                  other);
  }

  Term operator-() const { return apply<arith::NegFOp>(); }
  Term operator+(Term other) const { return apply<arith::AddFOp>(other); }
  Term operator-(Term other) const { return apply<arith::SubFOp>(other); }
  Term operator*(Term other) const { return apply<arith::MulFOp>(other); }
  Term operator/(Term other) const { return apply<arith::DivFOp>(other); }
  Term operator+(double other) const { return *this + constant(other); }
  Term operator*(double other) const { return *this * constant(other); }
};

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_TERM_H
