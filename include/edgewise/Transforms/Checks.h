//===- Checks.h - Building run-time checks of extents -----------*- C++ -*-===//

#ifndef EDGEWISE_TRANSFORMS_CHECKS_H
#define EDGEWISE_TRANSFORMS_CHECKS_H

#include "mlir/IR/Builders.h"

namespace mlir::ew {

/// Builds the checks of one op, whose name starts each message. In a message,
/// `{0}` to `{9}` stand for the values. A check that is known to hold builds
/// nothing; one that is known to fail is reported at once, as a diagnostic.
class CheckBuilder {
public:
  CheckBuilder(OpBuilder &builder, Operation *op) : builder(builder), op(op) {}

  void require(Value condition, const Twine &message, ValueRange values);

  /// Checks that two indices are equal. They are `{0}` and `{1}`.
  void requireEqual(Value left, Value right, const Twine &message);

  /// Fails if a diagnostic was reported.
  LogicalResult getStatus() const { return status; }

private:
  OpBuilder &builder;
  Operation *op;
  LogicalResult status = success();
};

} // namespace mlir::ew

#endif // EDGEWISE_TRANSFORMS_CHECKS_H
