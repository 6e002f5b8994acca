//===- DistributedCalls.cpp - Places, ranks and halos ---------------------===//

#include "CallLowering.h"

using namespace mlir;
using namespace mlir::ew;

static_assert(sizeof(EwrtParallelDo) == 9 * CallLowering::kWordBytes);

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
  SmallVector<Value> arguments = {getWhere(), adaptor.getHalo()};
  if (!op.getStarts())
    arguments.push_back(getInteger(op.getIsShared()));
  arguments.append({getInteger(getDType(getElementTypeOrSelf(type))),
                    packArray(type, adaptor.getInput()),
                    getData(adaptor.getOutput())});
  callOrReturn(op.getStarts() ? "ewrtHaloStart" : "ewrtHaloMove", arguments);
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::AwaitOp,
                                          ewrt::AwaitOp::Adaptor adaptor) {
  callOrReturn("ewrtAwait", getData(adaptor.getBuffer()));
  return {};
}

CallLowering::Results CallLowering::lower(ewrt::NodeCountOp,
                                          ewrt::NodeCountOp::Adaptor adaptor) {
  return {call("ewrtNodeCount", adaptor.getOperands(), rewriter.getI64Type())};
}

CallLowering::Results CallLowering::lower(ewrt::NodeListOp,
                                          ewrt::NodeListOp::Adaptor adaptor) {
  call("ewrtNodeList", {adaptor.getFirstNode(), getData(adaptor.getOutput()),
                        getExtent(adaptor.getOutput(), 0)});
  return {};
}
