//===- CallLowering.h - Lowering one op to a call of the runtime -*- C++
//-*-===//
//
// Every struct of `Runtime/ABI.h` that generated code fills in is a sequence of
// 8-byte words, listed here in the order of its fields.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_CALLLOWERING_H
#define EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_CALLLOWERING_H

#include "RuntimeCallBuilder.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ABI.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ew {

/// Builds the lowering of one op, with helpers for contiguous memrefs.
class CallLowering : public RuntimeCallBuilder {
public:
  CallLowering(ConversionPatternRewriter &rewriter, Operation *op,
               RuntimeSymbols &symbols, const LLVMTypeConverter &converter)
      : RuntimeCallBuilder(rewriter, op, symbols), rewriter(rewriter),
        loc(op->getLoc()), converter(converter) {}

  // Each returns the values that replace the op's results.
  using Results = SmallVector<Value>;
  Results lower(memref::AllocOp op, memref::AllocOp::Adaptor adaptor);
  Results lower(memref::DeallocOp op, memref::DeallocOp::Adaptor adaptor);
  Results lower(ewrt::ArgumentOp op, ewrt::ArgumentOp::Adaptor adaptor);
  Results lower(ewrt::ResultOp op, ewrt::ResultOp::Adaptor adaptor);
  Results lower(ewrt::AssertOp op, ewrt::AssertOp::Adaptor adaptor);
  Results lower(ewrt::CountPlacesOp op, ewrt::CountPlacesOp::Adaptor adaptor);
  Results lower(ewrt::DevicePropertiesOp op,
                ewrt::DevicePropertiesOp::Adaptor adaptor);
  Results lower(ewrt::ParallelDoOp op, ewrt::ParallelDoOp::Adaptor adaptor);
  Results lower(ewrt::IndexBoundOp op, ewrt::IndexBoundOp::Adaptor adaptor);
  Results lower(ewrt::GraphCreateOp op, ewrt::GraphCreateOp::Adaptor adaptor);
  Results lower(ewrt::GraphReleaseOp op, ewrt::GraphReleaseOp::Adaptor adaptor);
  Results lower(ewrt::SweepEdgesOp op, ewrt::SweepEdgesOp::Adaptor adaptor);
  Results lower(ewrt::SweepRowsOp op, ewrt::SweepRowsOp::Adaptor adaptor);
  Results lower(ewrt::UnpackOp op, ewrt::UnpackOp::Adaptor adaptor);
  Results lower(ewrt::ReportEdgeOp op, ewrt::ReportEdgeOp::Adaptor adaptor);
  Results lower(memref::CopyOp op, memref::CopyOp::Adaptor adaptor);
  Results lower(ewrt::GraphOfSizeOp op, ewrt::GraphOfSizeOp::Adaptor adaptor);
  Results lower(ewrt::GraphCheckOp op, ewrt::GraphCheckOp::Adaptor adaptor);
  Results lower(ewrt::CacheMissOp op, ewrt::CacheMissOp::Adaptor adaptor);
  Results lower(ewrt::CacheStoreOp op, ewrt::CacheStoreOp::Adaptor adaptor);
  Results lower(ewrt::CacheLoadOp op, ewrt::CacheLoadOp::Adaptor adaptor);
  Results lower(ewrt::ForRangeOp op, ewrt::ForRangeOp::Adaptor adaptor);
  Results lower(ewrt::SweepTotalOp op, ewrt::SweepTotalOp::Adaptor adaptor);
  Results lower(ewrt::SweepTilesOp op, ewrt::SweepTilesOp::Adaptor adaptor);
  Results lower(ewrt::GpuSweepOp op, ewrt::GpuSweepOp::Adaptor adaptor);
  Results lower(ewrt::MatmulOp op, ewrt::MatmulOp::Adaptor adaptor);
  Results lower(ewrt::WorldOp op, ewrt::WorldOp::Adaptor adaptor);
  Results lower(ewrt::CollectiveOp op, ewrt::CollectiveOp::Adaptor adaptor);
  Results lower(ewrt::HaloOp op, ewrt::HaloOp::Adaptor adaptor);
  Results lower(ewrt::HaloCheckOp op, ewrt::HaloCheckOp::Adaptor adaptor);
  Results lower(ewrt::HaloCountOp op, ewrt::HaloCountOp::Adaptor adaptor);
  Results lower(ewrt::HaloListOp op, ewrt::HaloListOp::Adaptor adaptor);
  Results lower(ewrt::HaloMoveOp op, ewrt::HaloMoveOp::Adaptor adaptor);
  Results lower(ewrt::AwaitOp op, ewrt::AwaitOp::Adaptor adaptor);
  Results lower(ewrt::NodeCountOp op, ewrt::NodeCountOp::Adaptor adaptor);
  Results lower(ewrt::NodeListOp op, ewrt::NodeListOp::Adaptor adaptor);

private:
  Value getData(Value memref) {
    return MemRefDescriptor(memref).alignedPtr(rewriter, loc);
  }
  Value getExtent(Value memref, unsigned axis) {
    return MemRefDescriptor(memref).size(rewriter, loc, axis);
  }
  Value getElementBytes(MemRefType type) {
    Type element = converter.convertType(type.getElementType());
    return getInteger(llvm::divideCeil(element.getIntOrFloatBitWidth(), 8));
  }
  Value getPlaceWord(Place place) {
    return getInteger(std::bit_cast<int64_t>(place));
  }
  Value getSlot(std::optional<uint64_t> slot) {
    return getInteger(slot ? static_cast<int64_t>(*slot) : kEwrtNoSlot);
  }

  SmallVector<Value> getShape(MemRefType type,
                              function_ref<Value(int64_t)> getDynamicExtent);
  SmallVector<Value> getShape(MemRefType type, ValueRange dynamicExtents) {
    return getShape(type, [&](int64_t axis) {
      return dynamicExtents[type.getDynamicDimIndex(axis)];
    });
  }
  Value createMemRef(MemRefType type, Value data, ValueRange shape);
  Value getTensorAddress(size_t field, uint64_t position);
  SmallVector<Value> getIndices(MemRefType type, Value memref, Value bound,
                                StringRef name);
  Value packIndices(MemRefType type, Value memref, Value bound,
                    StringRef name) {
    return pack(getIndices(type, memref, bound, name));
  }
  SmallVector<Value> getWords(TypeRange types, ValueRange captures);
  Value packCaptures(TypeRange types, ValueRange captures) {
    return pack(getWords(types, captures));
  }
  SmallVector<Value> getAddresses(ArrayAttr kernels);
  Value packArray(Type type, Value memref);

  ConversionPatternRewriter &rewriter;
  Location loc;
  const LLVMTypeConverter &converter;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_CALLLOWERING_H
