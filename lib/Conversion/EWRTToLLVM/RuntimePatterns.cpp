//===- RuntimePatterns.cpp - Ops that become calls of the runtime ---------===//
//
// Every struct of `Runtime/ABI.h` that generated code fills in is a sequence of
// 8-byte words, listed here in the order of its fields.
//
//===----------------------------------------------------------------------===//

#include "RuntimePatterns.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ABI.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ew;

constexpr int64_t kWordBytes = RuntimeCallBuilder::kWordBytes;
static_assert(sizeof(EwrtIndices) == 6 * kWordBytes);
static_assert(sizeof(EwrtArray) == 4 * kWordBytes);
static_assert(sizeof(EwrtParallelDo) == 9 * kWordBytes);
static_assert(sizeof(EwrtDirectKernels) == 4 * kWordBytes);
static_assert(sizeof(EwrtGpuSweep) == 11 * kWordBytes);
static_assert(sizeof(EwrtMatmul) == 9 * kWordBytes);
static_assert(sizeof(EwrtRowSweep) == 7 * kWordBytes);

namespace {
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
  Results lower(ewrt::GpuSweepOp op, ewrt::GpuSweepOp::Adaptor adaptor);
  Results lower(ewrt::MatmulOp op, ewrt::MatmulOp::Adaptor adaptor);
  Results lower(ewrt::WorldOp op, ewrt::WorldOp::Adaptor adaptor);
  Results lower(ewrt::CollectiveOp op, ewrt::CollectiveOp::Adaptor adaptor);
  Results lower(ewrt::HaloOp op, ewrt::HaloOp::Adaptor adaptor);
  Results lower(ewrt::HaloCheckOp op, ewrt::HaloCheckOp::Adaptor adaptor);
  Results lower(ewrt::HaloCountOp op, ewrt::HaloCountOp::Adaptor adaptor);
  Results lower(ewrt::HaloListOp op, ewrt::HaloListOp::Adaptor adaptor);
  Results lower(ewrt::HaloMoveOp op, ewrt::HaloMoveOp::Adaptor adaptor);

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
} // namespace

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

CallLowering::Results CallLowering::lower(memref::AllocOp op,
                                          memref::AllocOp::Adaptor adaptor) {
  MemRefType type = op.getType();
  SmallVector<Value> shape = getShape(type, adaptor.getDynamicSizes());
  Value data = callOrReturn("ewrtAllocate",
                            {getWhere(), getPlaceWord(getPlace(type)),
                             getElementBytes(type), getInteger(type.getRank()),
                             pack(shape)},
                            getPointerType());
  return {createMemRef(type, data, shape)};
}

CallLowering::Results CallLowering::lower(memref::DeallocOp,
                                          memref::DeallocOp::Adaptor adaptor) {
  call("ewrtFree",
       MemRefDescriptor(adaptor.getMemref()).allocatedPtr(rewriter, loc));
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

CallLowering::Results CallLowering::lower(ewrt::CountPlacesOp op,
                                          ewrt::CountPlacesOp::Adaptor) {
  return {callOrReturn("ewrtCountPlaces",
                       {getWhere(), getString(op.getKind()),
                        getInteger(op.getCountAttr().getInt())},
                       rewriter.getI64Type())};
}

CallLowering::Results CallLowering::lower(ewrt::DevicePropertiesOp op,
                                          ewrt::DevicePropertiesOp::Adaptor) {
  Value properties = callOrReturn(
      "ewrtGetProperties",
      {getWhere(), getPlaceWord(*edgewise::parsePlace(op.getPlace()))},
      getPointerType());
  Type word = rewriter.getI64Type();
  Results results = {createMemRef(
      op.getDeviceName().getType(),
      offset(properties, offsetof(EwDeviceProperties, name)),
      load(word, properties, offsetof(EwDeviceProperties, nameLength)))};
  for (int64_t index : llvm::seq(std::ssize(op.getNumbers())))
    results.push_back(load(word, properties, index * kWordBytes));
  return results;
}

CallLowering::Results CallLowering::lower(ewrt::ParallelDoOp op,
                                          ewrt::ParallelDoOp::Adaptor adaptor) {
  // Packs an `EwrtArray` for each type. Results have no `memrefs` yet.
  auto packArrays = [&](TypeRange types, ValueRange memrefs) {
    SmallVector<Value> words;
    for (auto [index, own] : llvm::enumerate(types)) {
      auto type = cast<MemRefType>(own);
      Value memref = memrefs.empty() ? Value() : memrefs[index];
      Value shape = pack(getShape(type, [&](int64_t axis) {
        return memref ? getExtent(memref, axis) : getInteger(0);
      }));
      words.append({memref ? getData(memref) : getNull(), getElementBytes(type),
                    getInteger(type.getRank()), shape});
    }
    return pack(words);
  };
  Value results = packArrays(op.getResultTypes(), {});
  callOrReturn(
      "ewrtParallelDo",
      pack({getWhere(), getInteger(op.getKind() == "cuda" ? EW_CUDA : EW_CPU),
            adaptor.getCount(), getAddress(op.getBodyAttr()),
            packArrays(op.getInputs().getTypes(), adaptor.getInputs()),
            getInteger(std::ssize(op.getInputs())),
            getInteger(op.getSplitAttr().getInt()), results,
            getInteger(op.getNumResults())}));

  return llvm::map_to_vector(op->getOpResults(), [&](OpResult result) {
    auto type = cast<MemRefType>(result.getType());
    Value array =
        offset(results, result.getResultNumber() * int64_t{sizeof(EwrtArray)});
    Value shape = load(getPointerType(), array, offsetof(EwrtArray, shape));
    return createMemRef(
        type, load(getPointerType(), array, offsetof(EwrtArray, data)),
        getShape(type, [&](int64_t axis) {
          return load(rewriter.getI64Type(), shape, axis * kWordBytes);
        }));
  });
}

CallLowering::Results CallLowering::lower(ewrt::IndexBoundOp op,
                                          ewrt::IndexBoundOp::Adaptor adaptor) {
  Value indices = packIndices(op.getIndices().getType(), adaptor.getIndices(),
                              /*bound=*/getInteger(0), "ids");
  return {callOrReturn("ewrtIndexBound",
                       {getWhere(), getSlot(op.getSlot()), indices},
                       rewriter.getI64Type())};
}

CallLowering::Results
CallLowering::lower(ewrt::GraphCreateOp op,
                    ewrt::GraphCreateOp::Adaptor adaptor) {
  Value sources = packIndices(op.getSrc().getType(), adaptor.getSrc(),
                              adaptor.getNumSources(), op.getSrcName());
  Value destinations =
      packIndices(op.getDst().getType(), adaptor.getDst(),
                  adaptor.getNumDestinations(), op.getDstName());
  return {callOrReturn("ewrtGraphCreate",
                       {getWhere(), getSlot(op.getSlot()),
                        getInteger(op.getCopy()), sources, destinations},
                       getPointerType())};
}

CallLowering::Results
CallLowering::lower(ewrt::GraphReleaseOp,
                    ewrt::GraphReleaseOp::Adaptor adaptor) {
  call("ewrtGraphRelease", adaptor.getGraph());
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::SweepEdgesOp op,
                                          ewrt::SweepEdgesOp::Adaptor adaptor) {
  callOrReturn(
      "ewrtSweepEdges",
      {adaptor.getGraph(),
       packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
       adaptor.getWidth(), getAddress(op.getKernelAttr())});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::SweepRowsOp op,
                                          ewrt::SweepRowsOp::Adaptor adaptor) {
  Value direct = getNull();
  if (ArrayAttr kernels = op.getDirectAttr()) {
    SmallVector<Value> words = getAddresses(kernels);
    words.push_back(getData(adaptor.getAccumulators()));
    direct = pack(words);
  }
  Value sweep =
      pack({packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
            adaptor.getWidth(), adaptor.getStateBytes(),
            getAddress(op.getRowsAttr()), pack(getAddresses(op.getLongRows())),
            getInteger(std::ssize(op.getLongRows()) / 2), direct});
  callOrReturn("ewrtSweepRows", {adaptor.getGraph(), sweep});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::UnpackOp op,
                                          ewrt::UnpackOp::Adaptor adaptor) {
  int64_t numRead = 0;
  auto read = [&](Type type) {
    return load(type, adaptor.getPack(), kWordBytes * numRead++);
  };
  return llvm::map_to_vector(op.getResultTypes(), [&](Type type) -> Value {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      return read(converter.convertType(type));
    Value data = read(getPointerType());
    return createMemRef(memref, data, getShape(memref, [&](int64_t) {
                          return read(rewriter.getI64Type());
                        }));
  });
}

CallLowering::Results CallLowering::lower(ewrt::ReportEdgeOp op,
                                          ewrt::ReportEdgeOp::Adaptor adaptor) {
  call("ewrtReportEdge",
       {getWhere(), getString(op.getMessage()), adaptor.getEdge()});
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

CallLowering::Results
CallLowering::lower(ewrt::GraphOfSizeOp, ewrt::GraphOfSizeOp::Adaptor adaptor) {
  Value none = pack({getNull(), adaptor.getNumEdges(), getInteger(0),
                     getInteger(0), getNull(), getPlaceWord(kHost)});
  return {callOrReturn(
      "ewrtGraphCreate",
      {getWhere(), getSlot(std::nullopt), getInteger(0), none, none},
      getPointerType())};
}

CallLowering::Results CallLowering::lower(ewrt::GraphCheckOp,
                                          ewrt::GraphCheckOp::Adaptor adaptor) {
  callOrReturn("ewrtGraphCheck", adaptor.getGraph());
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

CallLowering::Results CallLowering::lower(ewrt::ForRangeOp op,
                                          ewrt::ForRangeOp::Adaptor adaptor) {
  callOrReturn(
      "ewrtForRange",
      {adaptor.getSize(),
       packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
       adaptor.getWidth(), getAddress(op.getKernelAttr())});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::SweepTotalOp op,
                                          ewrt::SweepTotalOp::Adaptor adaptor) {
  callOrReturn(
      "ewrtSweepTotal",
      {adaptor.getGraph(),
       packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
       adaptor.getWidth(), adaptor.getStateBytes(),
       getAddress(op.getBlockAttr()), getAddress(op.getCombineAttr())});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::GpuSweepOp op,
                                          ewrt::GpuSweepOp::Adaptor adaptor) {
  auto kernels =
      llvm::map_to_vector(op.getKernels().getAsValueRange<StringAttr>(),
                          [&](StringRef name) { return getString(name); });
  SmallVector<Value> captures =
      getWords(op.getCaptures().getTypes(), adaptor.getCaptures());
  SmallVector<Value> guards;
  for (auto guard :
       op.getGuards().value_or(rewriter.getArrayAttr({})).getAsRange<NameLoc>())
    guards.append({getWhere(guard), getString(guard.getName())});

  Value sweep = pack({getInteger(*op.getTraversalNumber()),
                      getPlaceWord(*edgewise::parsePlace(op.getPlace())),
                      pack({getAddress(op.getCodeAttr()),
                            getString(getSymbols().getHash(op.getCode()))}),
                      pack(kernels), getInteger(std::ssize(kernels)),
                      pack(captures), getInteger(std::ssize(captures)),
                      pack(guards), getInteger(std::ssize(guards) / 2),
                      adaptor.getNumThreads(), adaptor.getStateBytes()});
  callOrReturn("ewrtGpuSweep",
               {op.getGraph() ? adaptor.getGraph() : getNull(), sweep});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::MatmulOp op,
                                          ewrt::MatmulOp::Adaptor adaptor) {
  Type element = op.getLeft().getType().getElementType();
  EwDType dtype = element.isInteger(16) ? EW_BF16 : getDType(element);
  Value matmul =
      pack({getInteger(dtype), getExtent(adaptor.getOutput(), 0),
            getExtent(adaptor.getOutput(), 1),
            getExtent(adaptor.getLeft(), !op.getIsLeftTransposed()),
            getData(adaptor.getLeft()), getInteger(op.getIsLeftTransposed()),
            getData(adaptor.getRight()), getInteger(op.getIsRightTransposed()),
            getData(adaptor.getOutput())});
  callOrReturn("ewrtMatmul",
               {getPlaceWord(getPlace(op.getOutput().getType())), matmul});
  return {};
}

Value CallLowering::packArray(Type own, Value memref) {
  auto type = cast<MemRefType>(own);
  return pack(
      {getData(memref), getElementBytes(type), getInteger(type.getRank()),
       pack(getShape(type,
                     [&](int64_t axis) { return getExtent(memref, axis); }))});
}

CallLowering::Results CallLowering::lower(ewrt::WorldOp op,
                                          ewrt::WorldOp::Adaptor) {
  return {callOrReturn("ewrtGetWorld",
                       {getWhere(), getInteger(op.getWantsSize())},
                       rewriter.getI64Type())};
}

CallLowering::Results CallLowering::lower(ewrt::CollectiveOp op,
                                          ewrt::CollectiveOp::Adaptor adaptor) {
  auto group = llvm::map_to_vector(
      op.getGroup(), [&](int32_t rank) { return getInteger(rank); });
  Value rows = pack(op.getRows() ? adaptor.getRows() : getInteger(0));
  Value collective = pack(
      {getInteger(op.getRows() != nullptr), pack(group),
       getInteger(std::ssize(group)), getInteger(op.getDtypeAttr().getInt()),
       packArray(op.getBlock().getType(), adaptor.getBlock())});
  Value data = callOrReturn("ewrtCollective", {getWhere(), collective, rows},
                            getPointerType());
  auto type = cast<MemRefType>(op.getType());
  return {createMemRef(type, data, getShape(type, [&](int64_t axis) {
                         return axis ? getExtent(adaptor.getBlock(), axis)
                                     : load(rewriter.getI64Type(), rows, 0);
                       }))};
}

CallLowering::Results CallLowering::lower(ewrt::HaloOp op,
                                          ewrt::HaloOp::Adaptor adaptor) {
  SmallVector<Value> end = getIndices(
      cast<MemRefType>(op.getIndices().getType()), adaptor.getIndices(),
      /*bound=*/getInteger(0), op.getEndName());
  end.append(
      {adaptor.getFirstRow(), adaptor.getEndRow(),
       op.getEdgeNumbers() ? getData(adaptor.getEdgeNumbers()) : getNull(),
       getInteger(op.getIsOwned()), getInteger(op.getCopy())});
  return {callOrReturn("ewrtHaloCreate",
                       {getWhere(), getSlot(op.getSite()),
                        getInteger(op.getIsStatic()), pack(end)},
                       getPointerType())};
}

CallLowering::Results CallLowering::lower(ewrt::HaloCheckOp,
                                          ewrt::HaloCheckOp::Adaptor adaptor) {
  callOrReturn("ewrtHaloCheck",
               {getWhere(), adaptor.getHalo(), adaptor.getBound()});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::HaloCountOp op,
                                          ewrt::HaloCountOp::Adaptor adaptor) {
  return {callOrReturn(
      "ewrtHaloCount",
      {getWhere(), adaptor.getHalo(), getInteger(op.getIsShared())},
      rewriter.getI64Type())};
}

CallLowering::Results CallLowering::lower(ewrt::HaloListOp op,
                                          ewrt::HaloListOp::Adaptor adaptor) {
  callOrReturn("ewrtHaloList",
               {getWhere(), adaptor.getHalo(), getInteger(op.getIsShared()),
                getData(adaptor.getOutput())});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::HaloMoveOp op,
                                          ewrt::HaloMoveOp::Adaptor adaptor) {
  Type type = op.getInput().getType();
  callOrReturn("ewrtHaloMove",
               {getWhere(), adaptor.getHalo(), getInteger(op.getIsShared()),
                getInteger(getDType(getElementTypeOrSelf(type))),
                packArray(type, adaptor.getInput()),
                getData(adaptor.getOutput())});
  return {};
}

namespace {
template <typename Op>
class RuntimePattern : public ConvertOpToLLVMPattern<Op> {
public:
  // Outranks upstream's patterns, which allocate with malloc.
  RuntimePattern(const LLVMTypeConverter &converter, RuntimeSymbols &symbols)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2), symbols(symbols) {
  }

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto function = op->template getParentOfType<LLVM::LLVMFuncOp>();
    if (!function || function.getNumArguments() == 0 ||
        !isa<LLVM::LLVMPointerType>(function.getArgument(0).getType()))
      return rewriter.notifyMatchFailure(op, "its function takes no call");
    CallLowering lowering(rewriter, op, symbols, *this->getTypeConverter());
    rewriter.replaceOp(op, lowering.lower(op, adaptor));
    return success();
  }

private:
  RuntimeSymbols &symbols;
};

template <typename... Ops>
void addRuntimePatterns(RewritePatternSet &patterns,
                        const LLVMTypeConverter &converter,
                        RuntimeSymbols &symbols) {
  // Code for a GPU has become a global by now.
  auto add = [&]<typename Op>(Op) {
    if constexpr (!std::is_same_v<Op, ewrt::GpuCodeOp>)
      patterns.add<RuntimePattern<Op>>(converter, symbols);
  };
  (add(Ops()), ...);
}
} // namespace

void ew::populateRuntimePatterns(RewritePatternSet &patterns,
                                 const LLVMTypeConverter &converter,
                                 RuntimeSymbols &symbols) {
  addRuntimePatterns<memref::AllocOp, memref::CopyOp, memref::DeallocOp,
#define GET_OP_LIST
#include "edgewise/Dialect/EWRT/IR/EWRTOps.cpp.inc"
                     >(patterns, converter, symbols);
}
