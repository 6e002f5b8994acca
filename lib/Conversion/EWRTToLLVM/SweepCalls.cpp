//===- SweepCalls.cpp - Graphs, and launches of kernels -------------------===//

#include "CallLowering.h"

using namespace mlir;
using namespace mlir::ew;

static_assert(sizeof(EwrtDirectKernels) == 4 * CallLowering::kWordBytes);
static_assert(sizeof(EwrtGpuSweep) == 11 * CallLowering::kWordBytes);
static_assert(sizeof(EwrtMatmul) == 9 * CallLowering::kWordBytes);
static_assert(sizeof(EwrtRowSweep) == 7 * CallLowering::kWordBytes);
static_assert(sizeof(EwrtTiledSweep) == 6 * CallLowering::kWordBytes);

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

CallLowering::Results
CallLowering::lower(ewrt::GraphReleaseOp,
                    ewrt::GraphReleaseOp::Adaptor adaptor) {
  call("ewrtGraphRelease", adaptor.getGraph());
  return {};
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

CallLowering::Results CallLowering::lower(ewrt::SweepEdgesOp op,
                                          ewrt::SweepEdgesOp::Adaptor adaptor) {
  callOrReturn(
      op.getInTile() ? "ewrtTileEdges" : "ewrtSweepEdges",
      {adaptor.getGraph(),
       packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
       adaptor.getWidth(), getAddress(op.getKernelAttr())});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::SweepTotalOp op,
                                          ewrt::SweepTotalOp::Adaptor adaptor) {
  callOrReturn(
      op.getInTile() ? "ewrtTileTotal" : "ewrtSweepTotal",
      {adaptor.getGraph(),
       packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
       adaptor.getWidth(), adaptor.getStateBytes(),
       getAddress(op.getBlockAttr()), getAddress(op.getCombineAttr())});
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
  if (!op.getArriving()) {
    callOrReturn(op.getInTile() ? "ewrtTileRows" : "ewrtSweepRows",
                 {adaptor.getGraph(), sweep});
    return {};
  }

  auto countWords = [&](size_t numCaptures) {
    return getInteger(
        std::ssize(getWords(TypeRange(op.getCaptures()).take_front(numCaptures),
                            adaptor.getCaptures().take_front(numCaptures))));
  };
  auto arriving = llvm::map_to_vector(*op.getArriving(), countWords);
  callOrReturn("ewrtSweepRowsEarly",
               {adaptor.getGraph(), sweep, countWords(op.getCaptures().size()),
                pack(arriving), getInteger(std::ssize(arriving))});
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::SweepTilesOp op,
                                          ewrt::SweepTilesOp::Adaptor adaptor) {
  Value sweep =
      pack({packCaptures(op.getCaptures().getTypes(), adaptor.getCaptures()),
            getAddress(op.getBodyAttr()), getInteger(op.getSizeAttr().getInt()),
            getInteger(*op.getCutNumber()),
            getInteger(op.getScratchBytesAttr().getInt()),
            getInteger(op.getStateBytesAttr().getInt())});
  callOrReturn("ewrtSweepTiles", {adaptor.getGraph(), sweep});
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
