//===- SharedGraphs.cpp - Graphs that several bindings use ----------------===//

#include "SharedGraphs.h"

#include <pthread.h>
#include <unordered_map>

using namespace edgewise;
using namespace edgewise::runtime;

static std::mutex mutex;
/// By the address of their destinations.
static std::unordered_multimap<const void *, std::weak_ptr<Graph>> offered;
/// The entries of dead graphs go when there are this many in all.
static size_t nextPurge = 0;

/// A forked child must not find the mutex held by a thread that it lacks.
[[maybe_unused]] static const int forkHandler = pthread_atfork(
    [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

void runtime::offerGraph(const std::shared_ptr<Graph> &graph) {
  std::scoped_lock lock(mutex);
  if (offered.size() >= nextPurge) {
    std::erase_if(offered, [](auto &entry) { return entry.second.expired(); });
    nextPurge = 2 * offered.size() + 16;
  }
  offered.emplace(graph->getDestinations().data, graph);
}

std::shared_ptr<Graph>
runtime::findOfferedGraph(const EwrtIndices &sources,
                          const EwrtIndices &destinations) {
  std::scoped_lock lock(mutex);
  auto [entry, end] = offered.equal_range(destinations.data);
  for (; entry != end; ++entry)
    if (std::shared_ptr<Graph> graph = entry->second.lock();
        graph && graph->hasPassedCheck() &&
        graph->hasEnds(sources, destinations))
      return graph;
  return nullptr;
}
