//===- CollectiveABI.cpp - The C API and the ABI of ranks -----------------===//

#include "Halo.h"
#include "Launcher.h"
#include "Runtime/Core/Call.h"
#include "Runtime/Core/Memory.h"

using namespace edgewise;
using namespace edgewise::runtime;

static thread_local EwExchangeObserver observer = nullptr;
static thread_local void *observerContext = nullptr;

//===----------------------------------------------------------------------===//
// For callers
//===----------------------------------------------------------------------===//

EwStatus ewGetWorld(EwWorld *world) {
  return catchErrors([&] { *world = getWorld(); });
}

EwStatus ewGetReachableWorld(EwWorld *world) {
  return catchErrors([&] { *world = getReachableWorld(); });
}

EwStatus ewGetLocalGPU(EwPlace *place, bool *isRank) {
  *isRank = getLocalRank().has_value();
  return catchErrors([&] {
    *place = {EW_CUDA, static_cast<int32_t>(getLocalRank().value_or(0) %
                                            getPlaces("cuda", 0).count)};
  });
}

EwStatus ewSetTimeout(double seconds) {
  return catchErrors([&] { setTimeout(seconds); });
}

EwStatus ewGetTimeout(double *seconds) {
  return catchErrors([&] { *seconds = getTimeout().count(); });
}

EwStatus ewSetTransport(const EwTransport *transport) {
  return catchErrors([&] { setTransport(transport); });
}

EwStatus ewSetPartition(const int32_t *owners, int64_t numNodes) {
  return catchErrors([&] {
    if (owners && (numNodes < 0 || numNodes > INT32_MAX))
      throw Error(EW_INVALID_ARGUMENT, "a partition has ", numNodes,
                  " nodes, but must have 0 to ", INT32_MAX);
    Partition::set(owners ? std::make_shared<Partition>(
                                std::span(owners, owners + numNodes))
                          : nullptr);
  });
}

EwStatus ewExpectArrivals(const EwArrival *arrivals, size_t count) {
  return catchErrors([&] { Arrivals::expect({arrivals, count}); });
}

struct EwTransfer {
  Exchange exchange;
};

template <typename Byte>
static std::vector<std::span<Byte>> viewBlocks(const EwBytes *blocks,
                                               size_t count) {
  std::vector<std::span<Byte>> views;
  for (EwBytes block : std::span(blocks, count))
    views.emplace_back(static_cast<Byte *>(block.data), block.size);
  return views;
}

EwStatus ewTransferBegin(const int32_t *group, size_t groupSize,
                         const EwBytes *sent, const EwBytes *received,
                         EwTransfer **transfer) {
  return catchErrors([&] {
    Collective collective({group, groupSize});
    if (size_t self = collective.getSelf();
        sent[self].size != received[self].size)
      throw Error(EW_INVALID_ARGUMENT, "a rank sends itself ", sent[self].size,
                  " bytes, but receives ", received[self].size);
    *transfer = new EwTransfer{
        collective.start(viewBlocks<const char>(sent, collective.size()),
                         viewBlocks<char>(received, collective.size()))};
  });
}

EwStatus ewTransferEnd(EwTransfer *transfer) {
  return catchErrors(
      [&] { std::unique_ptr<EwTransfer>(transfer)->exchange.wait(); });
}

bool ewAnnounceFailure() {
  bool mustSpeak = true;
  catchErrors([&] { mustSpeak = announceFailure(); });
  return mustSpeak;
}

void ewObserveExchanges(EwExchangeObserver function, void *context) {
  observer = function;
  observerContext = context;
}

static EwStatus gatherForCaller(const EwTensor &block,
                                std::span<const int32_t> group, bool isForFirst,
                                EwTensor *result) {
  return catchErrors([&] {
    getTensorBytes(block);
    Buffer<char> memory;
    *result = gather(group, block, isForFirst, [&](EwTensor &tensor) {
      memory = allocateBuffer<char>(getTensorBytes(tensor));
      tensor.data = memory.get();
    });
    result->data = memory.release();
  });
}

EwStatus ewAllgather(const EwTensor *block, const int32_t *group,
                     size_t groupSize, EwTensor *result) {
  return gatherForCaller(*block, {group, groupSize}, /*isForFirst=*/false,
                         result);
}

EwStatus ewGather(const EwTensor *block, EwTensor *result) {
  return gatherForCaller(*block, {}, /*isForFirst=*/true, result);
}

//===----------------------------------------------------------------------===//
// For generated code
//===----------------------------------------------------------------------===//

/// Runs `body` as a step of `call`, and returns its result, or 0.
template <typename Body>
static auto runAt(EwrtCall *call, const char *where, Body body) {
  decltype(body(*static_cast<Call *>(call))) result = {};
  runStep(call, [&](Call &call) {
    result = locateErrors(where, [&] { return body(call); });
  });
  return result;
}

static void observe(Call &call, const char *where, EwExchange exchange) {
  exchange.where = where;
  call.countReceived(exchange.rowBytes * (exchange.isPlanned
                                              ? exchange.neededRows
                                              : exchange.allRows));
  if (observer)
    observer(&exchange, observerContext);
}

int64_t ewrtGetWorld(EwrtCall *call, const char *where, int64_t wantsSize) {
  return runAt(call, where, [&](Call &) {
    return wantsSize ? getWorld().size : getWorld().rank;
  });
}

void *ewrtCollective(EwrtCall *call, const char *where,
                     const EwrtCollective *collective, int64_t *numRows) {
  return runAt(call, where, [&](Call &call) {
    std::vector<int32_t> group(collective->group.data,
                               collective->group.data + collective->group.size);
    EwTensor block =
        getTensor(*collective->block, static_cast<EwDType>(collective->dtype));
    auto allocate = [&](EwTensor &tensor) {
      tensor.data = call.getAllocations().allocate(getTensorBytes(tensor));
    };
    EwTensor result =
        collective->isReduction
            ? reduceScatter(group, block, *numRows, allocate)
            : gather(group, block, /*isForFirst=*/false, allocate);
    *numRows = result.shape[0];
    int64_t numOthers =
        (group.empty() ? getWorld().size : std::ssize(group)) - 1;
    observe(call, where,
            {where, collective->isReduction ? "reduce_scatter" : "allgather",
             static_cast<int64_t>(getRowBytes(block)),
             collective->isReduction ? *numRows * numOthers
                                     : *numRows - block.shape[0],
             -1, false});
    return result.data;
  });
}

EwrtHalo *ewrtHaloCreate(EwrtCall *call, const char *where, int64_t site,
                         int64_t isStatic, const EwrtHaloEnd *end) {
  return runAt(call, where, [&](Call &call) {
    StaticCache *cache = call.getCacheFor(isStatic ? site : kEwrtNoSlot);
    std::array key = {end->firstRow, end->endRow};
    std::shared_ptr<Halo> halo = cache ? cache->halos.find(site, key) : nullptr;
    if (!halo)
      halo = std::make_shared<Halo>(*end, /*isKept=*/cache != nullptr);
    return call.hold(site, cache ? cache->halos.put(site, key, halo) : halo);
  });
}

void ewrtHaloCheck(EwrtCall *call, const char *where, EwrtHalo *halo,
                   int64_t bound) {
  runStep(call, [&](Call &) {
    locateErrors(where, [&] { static_cast<Halo *>(halo)->check(bound); });
  });
}

int64_t ewrtHaloCount(EwrtCall *call, const char *where, EwrtHalo *halo,
                      int64_t isShared) {
  return runAt(call, where, [&, own = static_cast<Halo *>(halo)](Call &call) {
    Call::PrepareTimer timer(call, /*isPreparation=*/!own->hasPlan() &&
                                       own->isStatic());
    return isShared ? own->getNumSharedRows() : own->getNumVisibleRows();
  });
}

void ewrtHaloList(EwrtCall *call, const char *where, EwrtHalo *halo,
                  int64_t isShared, int32_t *list) {
  runStep(call, [&, own = static_cast<Halo *>(halo)](Call &) {
    locateErrors(where, [&] {
      isShared ? own->writeTargets(list) : own->writeIndices(list);
    });
  });
}

void ewrtHaloStart(EwrtCall *call, const char *where, EwrtHalo *halo,
                   int64_t dtype, const EwrtArray *source, char *target) {
  runStep(call, [&, own = static_cast<Halo *>(halo)](Call &call) {
    EwTensor rows = getTensor(*source, static_cast<EwDType>(dtype));
    call.getArrivals().add(locateErrors(where, [&] {
      return own->shareRows(rows, target, call.getAllocations());
    }));
    observe(call, where, own->describe("rows", rows));
  });
}

void ewrtHaloMove(EwrtCall *call, const char *where, EwrtHalo *halo,
                  int64_t isShared, int64_t dtype, const EwrtArray *source,
                  char *target) {
  runStep(call, [&, own = static_cast<Halo *>(halo)](Call &call) {
    EwTensor rows = getTensor(*source, static_cast<EwDType>(dtype));
    locateErrors(where, [&] {
      isShared ? own->returnRows(rows, target)
               : own->shareRows(rows, target, call.getAllocations()).complete();
    });
    observe(call, where,
            own->describe(isShared ? "partial results" : "rows", rows));
  });
}

int64_t ewrtNodeCount(EwrtCall *, int64_t first, int64_t end, int64_t whole) {
  if (std::shared_ptr<const Partition> partition = Partition::get())
    return partition->countOwn(whole);
  return std::max(std::min(whole, end), first) - first;
}

void ewrtNodeList(EwrtCall *, int64_t first, int64_t *list, int64_t size) {
  std::shared_ptr<const Partition> partition = Partition::get();
  for (int64_t row = 0; row < size; ++row)
    list[row] = partition ? partition->getOwnNode(row) : first + row;
}
