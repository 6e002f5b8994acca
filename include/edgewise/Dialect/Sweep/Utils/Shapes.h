//===- Shapes.h - Extents as values -----------------------------*- C++ -*-===//
//
// Passes learn shapes from these functions and not from types, so an extent
// that is known at an argument is known everywhere, whatever the program
// declares.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_SHAPES_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_SHAPES_H

#include "mlir/IR/Builders.h"

namespace mlir::sweep {

/// What a transformation that weighs costs takes a dynamic feature extent to
/// be.
constexpr int64_t kGuessedExtent = 64;

/// Returns whether `op`, which may be null, is a reshape or a cast of a tensor.
bool isView(Operation *op);

/// Returns `tensor` from before any `tensor.cast`.
Value skipCasts(Value tensor);

/// Returns the result of a `sweep.generic` that `tensor` is a view of, or null.
OpResult findProducer(Value tensor);

/// Returns an extent of `tensor`, without depending on the ops that compute its
/// elements where that is possible. Loops must keep their tensors' shapes.
Value buildExtent(ImplicitLocOpBuilder &builder, Value tensor, int64_t axis);

SmallVector<Value> buildShape(ImplicitLocOpBuilder &builder, Value tensor);

/// Returns the type whose static extents are the constants of `shape`.
RankedTensorType getTensorType(ValueRange shape, Type elementType);

Value buildEmpty(ImplicitLocOpBuilder &builder, ValueRange shape,
                 Type elementType);

Value buildIota(ImplicitLocOpBuilder &builder, ValueRange shape);

Value buildReshape(ImplicitLocOpBuilder &builder, Value tensor,
                   ValueRange shape);

/// Returns whether two indices are known to be equal.
bool isSameExtent(Value left, Value right);

/// Returns an extent of `tensor`, if it is known.
std::optional<int64_t> getStaticExtent(Value tensor, int64_t axis);

/// Returns whether `tensor` is known to have `extent` along `axis`.
bool hasExtent(Value tensor, int64_t axis, OpFoldResult extent);

/// Returns the bytes of a row of `tensor`, unless they are dynamic.
std::optional<int64_t> getRowBytes(Value tensor);

/// Returns whether `view` has the rows of the tensor that it is a view of.
bool keepsRows(Value view, Value source);

/// Replaces `old` by a value whose type may differ in which extents are static.
void replaceTensor(ImplicitLocOpBuilder &builder, Value old, Value replacement);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_SHAPES_H
