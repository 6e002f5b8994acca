//===- CallLowering.cpp - Lowering one op to a call of the runtime --------===//

#include "CallLowering.h"

using namespace mlir;
using namespace mlir::ew;

static_assert(sizeof(EwrtIndices) == 6 * CallLowering::kWordBytes);
static_assert(sizeof(EwrtArray) == 4 * CallLowering::kWordBytes);

SmallVector<Value>
CallLowering::getShape(MemRefType type,
                       function_ref<Value(int64_t)> getDynamicExtent) {
  return llvm::map_to_vector(llvm::seq(type.getRank()), [&](int64_t axis) {
    return type.isDynamicDim(axis) ? getDynamicExtent(axis)
                                   : getInteger(type.getDimSize(axis));
  });
}

Value CallLowering::createMemRef(MemRefType type, Value data,
                                 ValueRange shape) {
  auto memref =
      MemRefDescriptor::poison(rewriter, loc, converter.convertType(type));
  memref.setAllocatedPtr(rewriter, loc, data);
  memref.setAlignedPtr(rewriter, loc, data);
  memref.setConstantOffset(rewriter, loc, 0);
  Value stride = getInteger(1);
  for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(type.getRank()))) {
    memref.setSize(rewriter, loc, axis, shape[axis]);
    memref.setStride(rewriter, loc, axis, stride);
    if (axis > 0)
      stride = LLVM::MulOp::create(rewriter, loc, stride, shape[axis]);
  }
  return memref;
}

/// Returns the address of an element of the call's arguments or results.
Value CallLowering::getTensorAddress(size_t field, uint64_t position) {
  return offset(load(getPointerType(), getCall(), static_cast<int64_t>(field)),
                static_cast<int64_t>(position * sizeof(EwTensor)));
}

SmallVector<Value> CallLowering::getIndices(MemRefType type, Value memref,
                                            Value bound, StringRef name) {
  return {getData(memref), getExtent(memref, 0), getElementBytes(type),
          bound,           getString(name),      getPlaceWord(getPlace(type))};
}

SmallVector<Value> CallLowering::getWords(TypeRange types,
                                          ValueRange captures) {
  SmallVector<Value> words;
  for (auto [type, value] : llvm::zip_equal(types, captures)) {
    auto memref = dyn_cast<MemRefType>(type);
    words.push_back(memref ? getData(value) : value);
    for (int64_t axis : llvm::seq(memref ? memref.getRank() : 0))
      if (memref.isDynamicDim(axis))
        words.push_back(getExtent(value, axis));
  }
  return words;
}

SmallVector<Value> CallLowering::getAddresses(ArrayAttr kernels) {
  return llvm::map_to_vector(
      kernels.getAsRange<FlatSymbolRefAttr>(),
      [&](FlatSymbolRefAttr kernel) { return getAddress(kernel); });
}

Value CallLowering::packArray(Type own, Value memref) {
  auto type = cast<MemRefType>(own);
  return pack(
      {getData(memref), getElementBytes(type), getInteger(type.getRank()),
       pack(getShape(type,
                     [&](int64_t axis) { return getExtent(memref, axis); }))});
}
