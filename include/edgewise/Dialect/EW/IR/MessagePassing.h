//===- MessagePassing.h - What the message-passing ops share ----*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_MESSAGEPASSING_H
#define EDGEWISE_DIALECT_EW_IR_MESSAGEPASSING_H

#include "edgewise/Dialect/EW/IR/Encoding.h"

namespace mlir::ew {

/// Prints a shape as `[?, 64]`.
std::string formatShape(ArrayRef<int64_t> shape);

/// A tensor operand, with the name that messages give it. Null if the op has
/// no operand in that role.
struct NamedTensor {
  Value value;
  StringRef name;

  explicit operator bool() const { return static_cast<bool>(value); }
  RankedTensorType getType() const {
    return cast<RankedTensorType>(value.getType());
  }
  int64_t getNumRows() const { return getType().getDimSize(0); }
  ArrayRef<int64_t> getFeatures(std::optional<Layout> layout) const {
    return inLayout(getType(), layout).getShape().drop_front();
  }
};

/// The roles of a message-passing op's operands.
struct MessagePassing {
  NamedTensor atSource = {};
  NamedTensor onEdge = {};
  NamedTensor atDestination = {};
  NamedTensor src = {};
  NamedTensor dst = {};
  Value outSize = {};
  /// Combines two inputs. A single input is the message itself.
  std::optional<MessageKind> message = std::nullopt;
  /// If absent, the op returns the messages.
  std::optional<ReduceKind> reduce = std::nullopt;
  TieRule ties = TieRule::All;

  /// Returns the one or two operands that make the message, left one first.
  SmallVector<NamedTensor, 2> getInputs() const;

  /// Returns the operands that have a row for each edge, an index array first.
  SmallVector<NamedTensor, 3> getPerEdgeOperands() const;

  /// Returns the result's shape, as far as the operands' types tell it. Fails
  /// if they contradict each other or the type of one of `op`'s results, and
  /// then says why through `emitError`, if given.
  FailureOr<SmallVector<int64_t>>
  inferShape(Operation *op,
             function_ref<InFlightDiagnostic()> emitError = nullptr) const;

  LogicalResult verify(Operation *op) const;
};

} // namespace mlir::ew

#include "edgewise/Dialect/EW/IR/EWInterfaces.h.inc"

#endif // EDGEWISE_DIALECT_EW_IR_MESSAGEPASSING_H
