//===- MemoryCalls.cpp - Arguments, results and memory --------------------===//

#include "CallLowering.h"

using namespace mlir;
using namespace mlir::ew;

CallLowering::Results CallLowering::lower(memref::AllocOp op,
                                          memref::AllocOp::Adaptor adaptor) {
  MemRefType type = op.getType();
  SmallVector<Value> shape = getShape(type, adaptor.getDynamicSizes());
  SmallVector<Value> arguments = {getWhere(), getPlaceWord(getPlace(type)),
                                  getElementBytes(type),
                                  getInteger(type.getRank()), pack(shape)};
  auto position =
      op->getAttrOfType<IntegerAttr>(ewrt::EWRTDialect::kResultAttrName);
  if (position)
    arguments.push_back(getInteger(position.getInt()));
  Value data = callOrReturn(position ? "ewrtAllocateResult" : "ewrtAllocate",
                            arguments, getPointerType());
  return {createMemRef(type, data, shape)};
}

CallLowering::Results CallLowering::lower(memref::DeallocOp,
                                          memref::DeallocOp::Adaptor adaptor) {
  call("ewrtFree",
       MemRefDescriptor(adaptor.getMemref()).allocatedPtr(rewriter, loc));
  return {};
}

CallLowering::Results CallLowering::lower(memref::CopyOp op,
                                          memref::CopyOp::Adaptor adaptor) {
  std::array types = {cast<MemRefType>(op.getSource().getType()),
                      cast<MemRefType>(op.getTarget().getType())};
  SmallVector<Value> arguments = {getElementBytes(types[0]),
                                  getInteger(types[0].getRank())};
  arguments.push_back(pack(getShape(types[0], [&](int64_t axis) {
    return getExtent(adaptor.getSource(), axis);
  })));
  for (auto [type, value] : llvm::zip_equal(types, adaptor.getOperands())) {
    MemRefDescriptor memref(value);
    arguments.push_back(getPlaceWord(getPlace(type)));
    arguments.push_back(memref.bufferPtr(rewriter, loc, converter, type));
    arguments.push_back(pack(llvm::map_to_vector(
        llvm::seq<unsigned>(type.getRank()),
        [&](unsigned axis) { return memref.stride(rewriter, loc, axis); })));
  }
  callOrReturn("ewrtCopy", arguments);
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::ArgumentOp op,
                                          ewrt::ArgumentOp::Adaptor) {
  Value tensor =
      getTensorAddress(offsetof(EwrtCall, arguments), op.getPosition());
  Value extents = offset(tensor, offsetof(EwTensor, shape));
  SmallVector<Value> shape = getShape(op.getType(), [&](int64_t axis) {
    return load(rewriter.getI64Type(), extents, axis * kWordBytes);
  });
  Value data = load(getPointerType(), tensor, offsetof(EwTensor, data));
  return {createMemRef(op.getType(), data, shape)};
}

CallLowering::Results CallLowering::lower(ewrt::ResultOp op,
                                          ewrt::ResultOp::Adaptor adaptor) {
  Value tensor =
      getTensorAddress(offsetof(EwrtCall, results), op.getPosition());
  store(getData(adaptor.getValue()), tensor, offsetof(EwTensor, data));
  Value extents = offset(tensor, offsetof(EwTensor, shape));
  for (int64_t axis : llvm::seq(op.getValue().getType().getRank()))
    store(getExtent(adaptor.getValue(), axis), extents, axis * kWordBytes);
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::AssertOp op,
                                          ewrt::AssertOp::Adaptor adaptor) {
  returnUnless(adaptor.getCondition(), [&] {
    call("ewrtFail",
         {getWhere(), getString(op.getMessage()), pack(adaptor.getValues())});
  });
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::CacheMissOp op,
                                          ewrt::CacheMissOp::Adaptor adaptor) {
  Value isMissing = callOrReturn("ewrtCacheMiss",
                                 {getSlot(op.getSlot()), pack(adaptor.getKey()),
                                  getInteger(std::ssize(op.getKey()))},
                                 rewriter.getI64Type());
  return {
      LLVM::TruncOp::create(rewriter, loc, rewriter.getI1Type(), isMissing)};
}

CallLowering::Results CallLowering::lower(ewrt::CacheStoreOp op,
                                          ewrt::CacheStoreOp::Adaptor adaptor) {
  MemRefType type = op.getValue().getType();
  Value bytes = getElementBytes(type);
  for (int64_t axis : llvm::seq(type.getRank()))
    bytes = LLVM::MulOp::create(rewriter, loc, bytes,
                                getExtent(adaptor.getValue(), axis));
  callOrReturn("ewrtCacheStore",
               {getSlot(op.getSlot()), getPlaceWord(getPlace(type)),
                getData(adaptor.getValue()), bytes});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::CacheLoadOp op,
                                          ewrt::CacheLoadOp::Adaptor adaptor) {
  Value data = call("ewrtCacheLoad", getSlot(op.getSlot()), getPointerType());
  return {createMemRef(op.getType(), data,
                       getShape(op.getType(), adaptor.getDynamicExtents()))};
}
