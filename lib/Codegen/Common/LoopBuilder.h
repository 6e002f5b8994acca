//===- LoopBuilder.h - Shorthands for building kernels ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_LOOPBUILDER_H
#define EDGEWISE_LIB_CODEGEN_COMMON_LOOPBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ew::codegen {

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
  Value min(Value left, Value right) {
    return createOrFold<arith::MinUIOp>(left, right);
  }
  Value div(Value left, Value right) {
    return createOrFold<arith::DivUIOp>(left, right);
  }
  Value rem(Value left, Value right) {
    return createOrFold<arith::RemUIOp>(left, right);
  }
  Value div(Value left, int64_t right) { return div(left, index(right)); }
  Value rem(Value left, int64_t right) { return rem(left, index(right)); }
  Value ceilDiv(Value left, int64_t right) {
    return div(add(left, right - 1), index(right));
  }
  Value product(ValueRange factors) {
    Value result = index(1);
    for (Value factor : factors)
      result = mul(result, factor);
    return result;
  }
  /// Returns the coordinates of the point `number` of a row-major `shape`.
  Values delinearize(Value number, ValueRange shape) {
    Values coordinates(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;
         number = axis ? div(number, shape[axis]) : number)
      coordinates[axis] =
          axis || isOneInteger(shape[axis]) ? rem(number, shape[axis]) : number;
    return coordinates;
  }
  /// Rounds down to a multiple of `step`.
  Value floorTo(Value value, int64_t step) {
    return sub(value, createOrFold<arith::RemUIOp>(value, index(step)));
  }
  Value isEqual(Value left, int64_t right) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, left,
                                       index(right));
  }
  Value isLess(Value left, Value right) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, left, right);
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
  Values loop(Value begin, Value end, Value step, ValueRange initial,
              function_ref<Values(Value, ValueRange)> buildBody) {
    std::optional<int64_t> first = getConstantIntValue(begin),
                           last = getConstantIntValue(end);
    if (first && last && *last <= *first)
      return initial;
    if (first && last && *last - *first <= getConstantIntValue(step))
      return buildBody(begin, initial);
    auto op =
        scf::ForOp::create(*this, begin, end, step, initial,
                           [](OpBuilder &, Location, Value, ValueRange) {});
    InsertionGuard guard(*this);
    setInsertionPointToStart(op.getBody());
    scf::YieldOp::create(
        *this, buildBody(op.getInductionVar(), op.getRegionIterArgs()));
    return op.getResults();
  }

  void loop(Value begin, Value end, int64_t step,
            function_ref<void(Value)> buildBody) {
    loop(begin, end, index(step), buildBody);
  }
  void loop(Value begin, Value end, Value step,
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

  /// Builds `buildBody` to run if `condition` is `wanted`.
  void when(Value condition, bool wanted, function_ref<void()> buildBody) {
    branch(condition, [&](bool holds) {
      if (holds == wanted)
        buildBody();
      return Values();
    });
  }
};

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_LOOPBUILDER_H
