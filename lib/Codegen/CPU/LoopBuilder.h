//===- LoopBuilder.h - Shorthands for building kernels ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_LOOPBUILDER_H
#define EDGEWISE_LIB_CODEGEN_CPU_LOOPBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ew::cpu {

/// A builder with shorthands for index arithmetic and structured control flow,
/// which fold what they can.
class LoopBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Values = SmallVector<Value>;

  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(*this, value);
  }
  Value add(Value left, Value right) {
    return createOrFold<arith::AddIOp>(left, right);
  }
  Value add(Value left, int64_t right) { return add(left, index(right)); }
  Value sub(Value left, Value right) {
    return createOrFold<arith::SubIOp>(left, right);
  }
  Value mul(Value left, Value right) {
    return createOrFold<arith::MulIOp>(left, right);
  }
  Value mul(Value left, int64_t right) { return mul(left, index(right)); }
  /// Rounds down to a multiple of `step`.
  Value floorTo(Value value, int64_t step) {
    return sub(value, createOrFold<arith::RemUIOp>(value, index(step)));
  }
  Value isEqual(Value left, int64_t right) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, left,
                                       index(right));
  }
  Value dim(Value memref, int64_t axis) {
    return createOrFold<memref::DimOp>(memref, axis);
  }
  /// Loads an unsigned integer, as an index.
  Value loadIndex(Value list, Value position) {
    return arith::IndexCastUIOp::create(
        *this, getIndexType(), memref::LoadOp::create(*this, list, position));
  }

  /// Builds a loop that carries values, and returns their last state. One that
  /// is known to run once or never is not a loop.
  Values loop(Value begin, Value end, int64_t step, ValueRange initial,
              function_ref<Values(Value, ValueRange)> buildBody) {
    std::optional<int64_t> first = getConstantIntValue(begin),
                           last = getConstantIntValue(end);
    if (first && last && *last <= *first)
      return initial;
    if (first && last && *last - *first <= step)
      return buildBody(begin, initial);
    auto op =
        scf::ForOp::create(*this, begin, end, index(step), initial,
                           [](OpBuilder &, Location, Value, ValueRange) {});
    InsertionGuard guard(*this);
    setInsertionPointToStart(op.getBody());
    scf::YieldOp::create(
        *this, buildBody(op.getInductionVar(), op.getRegionIterArgs()));
    return op.getResults();
  }

  void loop(Value begin, Value end, int64_t step,
            function_ref<void(Value)> buildBody) {
    loop(begin, end, step, {}, [&](Value position, ValueRange) {
      buildBody(position);
      return Values();
    });
  }

  /// Builds `buildBranch(true)` to run if `condition` holds, and
  /// `buildBranch(false)` if not. Only one is built if the condition is known.
  Values branch(Value condition, function_ref<Values(bool)> buildBranch) {
    if (std::optional<int64_t> known = getConstantIntValue(condition))
      return buildBranch(*known != 0);
    auto build = [&](bool holds) {
      return [&, holds](OpBuilder &, Location) {
        scf::YieldOp::create(*this, buildBranch(holds));
      };
    };
    return scf::IfOp::create(*this, condition, build(true), build(false))
        .getResults();
  }
};

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_LOOPBUILDER_H
