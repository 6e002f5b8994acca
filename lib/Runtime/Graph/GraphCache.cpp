//===- GraphCache.cpp - Graphs that outlive a call ------------------------===//

#include "GraphCache.h"
#include "Runtime/Core/Call.h"
#include "Runtime/Core/StaticCache.h"

#include <array>
#include <bit>
#include <unordered_map>

using namespace edgewise;
using namespace edgewise::runtime;

static ForkSafeMutex cacheMutex;
/// By the address of their destinations.
static std::unordered_multimap<const void *, std::weak_ptr<Graph>> offered;
/// The entries of dead graphs go when there are this many in all.
static size_t nextPurge = 0;

/// Lets other bindings find `graph` for as long as some binding keeps it.
static void offerGraph(const std::shared_ptr<Graph> &graph) {
  std::scoped_lock lock(cacheMutex);
  if (offered.size() >= nextPurge) {
    std::erase_if(offered, [](auto &entry) { return entry.second.expired(); });
    nextPurge = 2 * offered.size() + 16;
  }
  offered.emplace(graph->getDestinations().data, graph);
}

/// Returns an offered graph with these ends that has passed its check, or null.
/// One that has not could fail with the location of another function's op.
static std::shared_ptr<Graph>
findOfferedGraph(const EwrtIndices &sources, const EwrtIndices &destinations) {
  std::scoped_lock lock(cacheMutex);
  auto [entry, end] = offered.equal_range(destinations.data);
  for (; entry != end; ++entry)
    if (std::shared_ptr<Graph> graph = entry->second.lock();
        graph && graph->hasPassedCheck() &&
        graph->hasEnds(sources, destinations))
      return graph;
  return nullptr;
}

std::shared_ptr<Graph> runtime::getKeptGraph(Call &call, StaticCache &cache,
                                             int64_t slot, const char *where,
                                             const EwrtIndices &sources,
                                             const EwrtIndices &destinations) {
  // A cached array is replaced when its key changes, and the graph holds on to
  // the old one, so the new one has another address.
  std::array bounds{sources.bound, destinations.bound,
                    std::bit_cast<int64_t>(sources.data),
                    std::bit_cast<int64_t>(destinations.data)};
  std::shared_ptr<Graph> graph = cache.graphs.find(slot, bounds);
  if (graph)
    return graph;
  // Bounds that the compiler could not prove equal often are.
  graph = cache.graphs.findIf(
      [&](const Graph &other) { return other.hasEnds(sources, destinations); });
  if (!graph && cache.sharesGraphs)
    graph = findOfferedGraph(sources, destinations);
  if (!graph) {
    graph =
        std::make_shared<Graph>(where, sources, destinations, /*isKept=*/true);
    graph->hold(call.findArray(sources.data),
                call.findArray(destinations.data));
    if (cache.sharesGraphs)
      offerGraph(graph);
  }
  cache.graphs.put(slot, bounds, graph);
  return graph;
}
