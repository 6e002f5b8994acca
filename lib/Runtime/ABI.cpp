//===- ABI.cpp - The entry points that generated code calls ---------------===//

#include "Call.h"
#include "Graph.h"
#include "Indices.h"
#include "StaticCache.h"
#include "Status.h"
#include "Sweep.h"

#include <array>
#include <cctype>
#include <string_view>

using namespace edgewise;
using namespace edgewise::runtime;

/// Runs `body` on the call, and leaves its outcome in the call's status.
template <typename Body>
static void runStep(EwrtCall *call, Body body) {
  call->status = catchErrors([&] { body(*static_cast<Call *>(call)); });
}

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

void *ewrtAllocate(EwrtCall *call, const char *where, int64_t elementBytes,
                   int64_t rank, const int64_t *shape) {
  void *data = nullptr;
  runStep(call, [&](Call &call) {
    std::span extents(shape, rank);
    size_t bytes = locateErrors(
        where, [&] { return getArrayBytes(extents, elementBytes); });
    try {
      data = call.getLedger().allocate(bytes);
    } catch (const Error &error) {
      throw Error(error.getStatus(), where, ": no room for a result of shape ",
                  formatShape(extents), ": ", error.what());
    }
  });
  return data;
}

void ewrtFree(EwrtCall *call, void *data) {
  static_cast<Call *>(call)->getLedger().deallocate(data);
}

int64_t ewrtIndexBound(EwrtCall *call, const char *where, int64_t slot,
                       const EwrtIndices *indices) {
  int64_t bound = 0;
  runStep(call, [&](Call &call) {
    StaticCache *cache = call.getCacheFor(slot);
    auto compute = [&] {
      Call::PrepareTimer timer(call, cache != nullptr);
      return std::make_shared<int64_t>(
          locateErrors(where, [&] { return computeBound(*indices); }));
    };
    bound = *(cache ? cache->get<int64_t>(slot, {}, compute) : compute());
  });
  return bound;
}

EwrtGraph *ewrtGraphCreate(EwrtCall *call, const char *where, int64_t slot,
                           int64_t copy, const EwrtIndices *sources,
                           const EwrtIndices *destinations) {
  Graph *graph = nullptr;
  runStep(call, [&](Call &call) {
    StaticCache *cache = call.getCacheFor(slot);
    auto create = [&] {
      return std::make_shared<Graph>(where, *sources, *destinations,
                                     /*isKept=*/cache != nullptr);
    };
    std::array bounds{sources->bound, destinations->bound};
    graph =
        call.hold(cache ? cache->get<Graph>(slot, bounds, create) : create());
    if (copy)
      graph->copyIndices(call.getLedger());
  });
  return graph;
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
