//===- Encoding.h - The layouts and places of tensors -----------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_ENCODING_H
#define EDGEWISE_DIALECT_EW_IR_ENCODING_H

#include "edgewise/Runtime/Place.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

#include "edgewise/Dialect/EW/IR/EWEnums.h.inc"

inline llvm::hash_code hash_value(EwPlace place) { // NOLINT: LLVM's name.
  return llvm::hash_combine(place.kind, place.index);
}

namespace mlir::ew {

using edgewise::formatPlace;
using edgewise::kHost;
using Place = EwPlace;

/// Each returns nothing unless `type` is a tensor whose encoding has that
/// field. A memref has a place too.
std::optional<Layout> getLayout(Type type);
std::optional<Place> getEncodedPlace(Type type);

/// Returns where a value of `type` is.
inline Place getPlace(Type type) {
  return getEncodedPlace(type).value_or(kHost);
}

/// Returns `type` with the given encoding, and the same shape.
RankedTensorType withEncoding(Type type, std::optional<Layout> layout,
                              std::optional<Place> place);

/// Returns the type of a tensor once it is at `place`.
RankedTensorType atPlace(Type type, Place place);

/// Returns the type of a tensor once it is in `layout`. One with no layout is
/// taken as it is.
RankedTensorType inLayout(Type type, std::optional<Layout> layout);

/// Returns, for each axis in the layout `to`, which one it is in `from`.
SmallVector<int64_t> getPermutation(Layout from, Layout to);

/// Returns the layout of the first result that has one, or else of the first
/// such operand.
std::optional<Layout> getLayoutOf(Operation *op);

/// Returns the place in the `ew.place` attribute of `op`. A loop or a branch
/// has one for each `result`.
std::optional<Place> getAssignedPlace(Operation *op, unsigned result = 0);
void assignPlace(Operation *op, std::optional<Place> place);

/// Returns `type` with a dynamic first extent, if it has one.
Type withAnyRows(Type type);

/// Returns the bytes that an element takes in memory.
inline int64_t getElementBytes(Type type) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    type = shaped.getElementType();
  return type.isIndex() ? 8 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
}

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_IR_ENCODING_H
