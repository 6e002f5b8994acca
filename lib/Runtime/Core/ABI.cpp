//===- ABI.cpp - The entry points that generated code calls ---------------===//

#include "Call.h"
#include "Copy.h"
#include "Interrupt.h"
#include "ParallelDo.h"
#include "Runtime/Graph/Graph.h"
#include "Runtime/Graph/GraphCache.h"
#include "Runtime/Graph/Indices.h"
#include "Runtime/Sweep/Tile.h"
#include "Runtime/Sweep/Traversals.h"
#include "StaticCache.h"
#include "Status.h"
#include "ThreadPool.h"
#include "edgewise/Runtime/Shapes.h"

#include <array>
#include <cctype>
#include <string_view>

using namespace edgewise;
using namespace edgewise::runtime;

void ewrtFail(EwrtCall *call, const char *where, const char *format,
              const int64_t *values) {
  runStep(call, [&](Call &) {
    std::string message;
    for (std::string_view rest = format; !rest.empty();) {
      bool isField = rest.size() >= 3 && rest[0] == '{' &&
                     std::isdigit(rest[1]) && rest[2] == '}';
      if (isField)
        message += std::to_string(values[rest[1] - '0']);
      else
        message += rest[0];
      rest.remove_prefix(isField ? 3 : 1);
    }
    throw Error(EW_INVALID_ARGUMENT, where, ": ", message);
  });
}

void ewrtReportEdge(EwrtCall *call, const char *where, const char *message,
                    int64_t edge) {
  static_cast<Call *>(call)->reportEdge(where, message, edge);
}

/// `allocate` takes the call, the bytes and the device.
template <typename Allocate>
static void *allocateArray(EwrtCall *call, const char *where, EwPlace place,
                           int64_t elementBytes,
                           std::span<const int64_t> extents,
                           Allocate allocate) {
  void *data = nullptr;
  runStep(call, [&](Call &call) {
    size_t bytes = locateErrors(
        where, [&] { return getArrayBytes(extents, elementBytes); });
    Device &device =
        locateErrors(where, [&]() -> Device & { return call.use(place); });
    try {
      data = allocate(call, bytes, device);
    } catch (const Error &error) {
      throw Error(error.getStatus(), where, ": no room for a result of shape ",
                  formatShape(extents), ": ", error.what());
    }
  });
  return data;
}

void *ewrtAllocate(EwrtCall *call, const char *where, EwPlace place,
                   int64_t elementBytes, int64_t rank, const int64_t *shape) {
  return allocateArray(call, where, place, elementBytes, std::span(shape, rank),
                       [](Call &call, size_t bytes, Device &device) {
                         return call.getAllocations().allocate(bytes, device);
                       });
}

void *ewrtAllocateResult(EwrtCall *call, const char *where, EwPlace place,
                         int64_t elementBytes, int64_t rank,
                         const int64_t *shape, int64_t position) {
  return allocateArray(call, where, place, elementBytes, std::span(shape, rank),
                       [&](Call &call, size_t bytes, Device &device) {
                         return call.allocateResult(position, bytes, device);
                       });
}

void ewrtFree(EwrtCall *call, void *data) {
  static_cast<Call *>(call)->getArrivals().free(data);
}

void ewrtCopy(EwrtCall *call, int64_t elementBytes, int64_t rank,
              const int64_t *shape, EwPlace from, const char *source,
              const int64_t *sourceStrides, EwPlace to, char *target,
              const int64_t *targetStrides) {
  runStep(call, [&](Call &call) {
    std::span extents(shape, rank);
    if (from == to)
      return call.use(to).copy({elementBytes, extents, source, sourceStrides,
                                target, targetStrides});
    size_t bytes = getArrayBytes(extents, elementBytes);
    transfer(call.use(to), target, call.use(from), source, bytes);
    call.countTransfer(static_cast<int64_t>(bytes));
  });
}

int64_t ewrtCacheMiss(EwrtCall *call, int64_t slot, const int64_t *key,
                      int64_t keySize) {
  bool isMissing = true;
  runStep(call, [&](Call &call) {
    isMissing = call.lacksArray(slot, std::span(key, keySize));
  });
  return isMissing;
}

void ewrtCacheStore(EwrtCall *call, int64_t slot, EwPlace place,
                    const char *data, int64_t bytes) {
  runStep(call, [&](Call &call) {
    call.storeArray(slot, call.use(place), data, bytes);
  });
}

const void *ewrtCacheLoad(EwrtCall *call, int64_t slot) {
  return static_cast<Call *>(call)->getArray(slot);
}

int64_t ewrtCountPlaces(EwrtCall *call, const char *where, const char *type,
                        int64_t count) {
  EwPlaces places = {};
  runStep(call, [&](Call &) {
    places = locateErrors(where, [&] { return getPlaces(type, count); });
  });
  return places.count;
}

const EwDeviceProperties *ewrtGetProperties(EwrtCall *call, const char *where,
                                            EwPlace place) {
  const EwDeviceProperties *properties = nullptr;
  runStep(call, [&](Call &) {
    properties =
        locateErrors(where, [&] { return &getDevice(place).getProperties(); });
  });
  return properties;
}

void ewrtParallelDo(EwrtCall *call, const EwrtParallelDo *work) {
  runStep(call, [&](Call &call) { parallelDo(call, *work); });
}

int64_t ewrtIndexBound(EwrtCall *call, const char *where, int64_t slot,
                       const EwrtIndices *indices) {
  std::shared_ptr<int64_t> bound;
  runStep(call, [&](Call &call) {
    StaticCache *cache = call.getCacheFor(slot);
    bound = cache ? cache->bounds.find(slot, {}) : nullptr;
    if (bound)
      return;
    Call::PrepareTimer timer(call, cache != nullptr);
    int64_t largest = call.use(indices->place).findLargest(*indices);
    if (largest == INT64_MAX)
      throw Error(EW_OUT_OF_RANGE, where, ": ", indices->name, " holds ",
                  largest, ", and no result can have that many rows");
    bound = std::make_shared<int64_t>(largest + 1);
    if (cache)
      cache->bounds.put(slot, {}, bound);
  });
  return bound ? *bound : 0;
}

EwrtGraph *ewrtGraphCreate(EwrtCall *call, const char *where, int64_t slot,
                           int64_t copy, const EwrtIndices *sources,
                           const EwrtIndices *destinations) {
  Graph *graph = nullptr;
  runStep(call, [&](Call &call) {
    StaticCache *cache = call.getCacheFor(slot);
    graph = call.hold(
        cache ? getKeptGraph(call, *cache, slot, where, *sources, *destinations)
              : std::make_shared<Graph>(where, *sources, *destinations,
                                        /*isKept=*/false));
    if (copy)
      graph->copyIndices(call);
  });
  return graph;
}

void ewrtGraphCheck(EwrtCall *call, EwrtGraph *graph) {
  runStep(call, [&](Call &call) { static_cast<Graph *>(graph)->check(call); });
}

void ewrtForRange(EwrtCall *call, int64_t size, const void *captures,
                  int64_t width, EwrtKernel<EwrtDenseTask> kernel) {
  runStep(call, [&](Call &call) {
    parallelForRanges(size, getEdgeCycles(width),
                      [&](int64_t begin, int64_t end) {
                        EwrtDenseTask task{begin, end};
                        kernel(&call, captures, &task);
                      });
    call.throwIfEdgeReported();
  });
}

void ewrtSweepTotal(EwrtCall *call, EwrtGraph *graph, const void *captures,
                    int64_t width, int64_t stateBytes,
                    EwrtKernel<EwrtBlockTask> block,
                    EwrtKernel<EwrtLongRow> combine) {
  runStep(call, [&](Call &call) {
    sweepTotal(call, *static_cast<Graph *>(graph), captures, width, stateBytes,
               block, combine);
    call.throwIfEdgeReported();
  });
}

void ewrtGraphRelease(EwrtCall *call, EwrtGraph *graph) {
  static_cast<Call *>(call)->release(static_cast<Graph *>(graph));
}

void ewrtSweepEdges(EwrtCall *call, EwrtGraph *graph, const void *captures,
                    int64_t width, EwrtKernel<EwrtEdgesTask> kernel) {
  runStep(call, [&](Call &call) {
    sweepEdges(call, *static_cast<Graph *>(graph), captures, width, kernel);
    call.throwIfEdgeReported();
  });
}

void ewrtSweepRows(EwrtCall *call, EwrtGraph *graph,
                   const EwrtRowSweep *sweep) {
  runStep(call, [&](Call &call) {
    Graph &edges = *static_cast<Graph *>(graph);
    if (prefersDirect(edges, *sweep))
      sweepDirect(call, edges, *sweep);
    else
      sweepGrouped(call, edges, *sweep);
    call.throwIfEdgeReported();
  });
}

void ewrtSweepRowsEarly(EwrtCall *call, EwrtGraph *graph,
                        const EwrtRowSweep *sweep, int64_t numWords,
                        const int64_t *arriving, int64_t numArriving) {
  bool hasSwept = false;
  runStep(call, [&](Call &call) {
    hasSwept = sweepEarly(call, *static_cast<Graph *>(graph), *sweep, numWords,
                          std::span(arriving, numArriving));
    call.throwIfEdgeReported();
  });
  if (!hasSwept && call->status == EW_OK)
    ewrtSweepRows(call, graph, sweep);
}

void ewrtAwait(EwrtCall *call, const void *data) {
  runStep(call, [&](Call &call) {
    if (Arrival *arrival = call.getArrivals().find(data))
      arrival->complete();
  });
}

void ewrtSweepTiles(EwrtCall *call, EwrtGraph *graph,
                    const EwrtTiledSweep *sweep) {
  runStep(call, [&](Call &call) {
    sweepTiles(call, *static_cast<Graph *>(graph), *sweep);
    call.throwIfEdgeReported();
  });
}

void ewrtTileEdges(EwrtCall *, EwrtGraph *tile, const void *captures,
                   int64_t width, EwrtKernel<EwrtStageTask> kernel) {
  static_cast<Tile *>(tile)->sweepEdges(captures, width, kernel);
}

void ewrtTileRows(EwrtCall *, EwrtGraph *tile, const EwrtRowSweep *sweep) {
  static_cast<Tile *>(tile)->sweepRows(*sweep);
}

void ewrtTileTotal(EwrtCall *, EwrtGraph *tile, const void *captures, int64_t,
                   int64_t stateBytes, EwrtKernel<EwrtStageBlockTask> block,
                   EwrtKernel<EwrtLongRow> combine) {
  static_cast<Tile *>(tile)->sweepTotal(captures, stateBytes, block, combine);
}

void ewrtGpuSweep(EwrtCall *call, EwrtGraph *graph, const EwrtGpuSweep *sweep) {
  runStep(call, [&](Call &call) {
    checkInterrupt();
    sweepOnDevice(call, static_cast<Graph *>(graph), *sweep);
    call.throwIfEdgeReported();
  });
}

void ewrtMatmul(EwrtCall *call, EwPlace place, const EwrtMatmul *matmul) {
  runStep(call,
          [&](Call &call) { call.useAccelerator(place).multiply(*matmul); });
}
