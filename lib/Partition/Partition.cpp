//===- Partition.cpp - Dividing a graph between ranks ---------------------===//

#include "edgewise/Partition/Partition.h"

#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/ForkGuard.h"

#include <algorithm>
#include <metis.h>
#include <numeric>
#include <utility>

using namespace edgewise;

static_assert(std::is_same_v<idx_t, int32_t>);

/// With fewer, METIS may bisect an empty graph, and says so on standard output.
constexpr int64_t kMinNodesOfPart = 16;

namespace {
/// Undirected, without loops and without repeated edges, in CSR.
struct SimpleGraph {
  SimpleGraph(std::span<const int32_t> sources,
              std::span<const int32_t> destinations, int32_t numNodes);

  std::vector<idx_t> offsets, neighbours;
};
} // namespace

SimpleGraph::SimpleGraph(std::span<const int32_t> sources,
                         std::span<const int32_t> destinations,
                         int32_t numNodes)
    : offsets(numNodes + size_t{1}) {
  auto forEachEnd = [&](auto body) {
    for (size_t edge = 0; edge < sources.size(); ++edge) {
      if (sources[edge] == destinations[edge])
        continue;
      body(sources[edge], destinations[edge]);
      body(destinations[edge], sources[edge]);
    }
  };
  forEachEnd([&](int32_t node, int32_t) { ++offsets[node]; });
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  neighbours.resize(offsets.back());
  forEachEnd([&](int32_t node, int32_t other) {
    neighbours[--offsets[node]] = other;
  });

  std::vector<int32_t> seenFrom(numNodes, -1);
  idx_t size = 0;
  for (int32_t node = 0; node < numNodes; ++node)
    for (idx_t slot = std::exchange(offsets[node], size);
         slot < offsets[node + 1]; ++slot)
      if (std::exchange(seenFrom[neighbours[slot]], node) != node)
        neighbours[size++] = neighbours[slot];
  offsets.back() = size;
}

/// Cuts the nodes as they are numbered.
static std::vector<int32_t> cutEvenly(int32_t numNodes, int32_t numParts) {
  std::vector<int32_t> parts(numNodes);
  for (int64_t node = 0; node < numNodes; ++node)
    parts[node] = static_cast<int32_t>(node * numParts / numNodes);
  return parts;
}

/// Returns two for each node: 1, and its edges. No node counts for more than
/// half a part's edges, since METIS would leave parts empty to make up for it.
static std::vector<idx_t> weighNodes(std::span<const int32_t> destinations,
                                     int32_t numNodes, int32_t numParts) {
  std::vector<idx_t> weights(size_t{2} * numNodes);
  int64_t most = std::ssize(destinations) / numParts / 2 + 1;
  for (size_t node : destinations)
    weights[2 * node + 1] += weights[2 * node + 1] < most;
  for (size_t node = 0; node < weights.size(); node += 2)
    weights[node] = 1;
  return weights;
}

std::vector<int32_t>
edgewise::partitionNodes(std::span<const int32_t> sources,
                         std::span<const int32_t> destinations,
                         int32_t numNodes, int32_t numParts) {
  if (numParts == 1 || numNodes < kMinNodesOfPart * numParts)
    return cutEvenly(numNodes, numParts);
  if (std::ssize(sources) > kMaxPartitionedEdges || numNodes > INT32_MAX / 2)
    throw Error(EW_INVALID_ARGUMENT, "the graph has ", numNodes, " nodes and ",
                sources.size(), " edges, but METIS takes at most ",
                kMaxPartitionedEdges, " of each");
  SimpleGraph graph(sources, destinations, numNodes);
  if (graph.offsets.back() == 0)
    return cutEvenly(numNodes, numParts);

  std::vector<idx_t> weights = weighNodes(destinations, numNodes, numParts);
  std::vector<int32_t> parts(numNodes);
  idx_t numWeights = 2, numCut = 0;
  // METIS draws from the process's one generator.
  static ForkSafeMutex mutex;
  std::scoped_lock lock(mutex);
  int status = METIS_PartGraphKway(
      &numNodes, &numWeights, graph.offsets.data(), graph.neighbours.data(),
      weights.data(), /*vsize=*/nullptr, /*adjwgt=*/nullptr, &numParts,
      /*tpwgts=*/nullptr, /*ubvec=*/nullptr, /*options=*/nullptr, &numCut,
      parts.data());
  if (status != METIS_OK)
    throw Error(status == METIS_ERROR_MEMORY ? EW_OUT_OF_MEMORY
                                             : EW_SYSTEM_ERROR,
                "METIS has failed on ", numNodes, " nodes and ", sources.size(),
                " edges");
  return parts;
}
