//===- NodeCuts.cpp - Which rank gets which nodes -------------------------===//

#include "NodeCuts.h"
#include "Inputs.h"
#include "Job.h"

#include "edgewise/Partition/Partition.h"

#include <numeric>

using namespace edgewise;

/// Ranges that cut no more than this share of the edges are good enough.
constexpr double kGoodCut = 0.02;

SplitInputs::SplitInputs(const EwSignature &signature, const Options &options,
                         io::InputReader givenReader)
    : signature(signature), options(options), reader(std::move(givenReader)) {
  announceInputs(reader, signature, options);
  for (size_t index = 0; index < options.inputs.size(); ++index) {
    int64_t rows = 0;
    if (signature.arguments[index].split != EW_WHOLE)
      withInput(options, index, [&](const std::string &text) {
        rows = reader.readShape(text, signature.arguments[index])[0];
      });
    fileRows.push_back(rows);
    wholeRows.push_back(namesRank(options.inputs[index]) ? getSum(rows) : rows);
  }
}

void SplitInputs::scan(size_t input, const std::function<void(int64_t)> &body) {
  withInput(options, input, [&](const std::string &text) {
    reader.scanIndices(text, signature.arguments[input], body);
  });
}

bool OwnNodes::contains(int64_t node) const {
  node = std::clamp<int64_t>(node, 0, INT64_MAX - 1);
  if (owners.empty())
    return node >= first && node < end;
  return world.rank ==
         (node < std::ssize(owners) ? owners[node] : world.size - 1);
}

std::vector<int64_t> OwnNodes::list(int64_t numNodes) const {
  std::vector<int64_t> nodes;
  for (int64_t node = 0; node < numNodes && !owners.empty(); ++node)
    if (contains(node))
      nodes.push_back(node);
  return nodes;
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

namespace {
/// Counts the edges into ranges of nodes, which grow until there are few
/// enough.
class Histogram {
public:
  void add(int64_t node) {
    auto number = static_cast<uint64_t>(std::max<int64_t>(node, 0));
    for (; number >> shift >= counts.size(); ++shift)
      for (size_t range = 0; range < counts.size(); ++range)
        counts[range] = 2 * range < counts.size()
                            ? counts[2 * range] + counts[2 * range + 1]
                            : 0;
    ++counts[number >> shift];
    ++total;
  }

  bool isEmpty() const { return total == 0; }

  /// Returns the node before which about `share` of the edges end.
  int64_t findQuantile(double share) const {
    size_t range = 0;
    for (int64_t before = 0; range + 1 < counts.size() &&
                             static_cast<double>(2 * before + counts[range]) <
                                 2 * share * static_cast<double>(total);
         ++range)
      before += counts[range];
    return static_cast<int64_t>(range << shift);
  }

private:
  std::vector<int64_t> counts = std::vector<int64_t>(1 << 16);
  int shift = 0;
  int64_t total = 0;
};
} // namespace

int64_t edgewise::getPartBegin(int64_t size, int32_t part) {
  return static_cast<int64_t>(static_cast<__int128>(size) * part /
                              getWorld().size);
}

/// Returns each rank's first node, so that all get about as many edges.
static std::vector<int64_t> cutRanges(SplitInputs &inputs) {
  const auto &[signature, options, reader, fileRows, wholeRows] = inputs;
  std::vector<int64_t> cuts;
  int64_t numNodes = 0;
  for (size_t index = 0; index < fileRows.size(); ++index) {
    if (signature.arguments[index].split != EW_BY_NODE)
      continue;
    numNodes = std::max(numNodes, wholeRows[index]);
    // Rows that come in shards are cut already.
    if (namesRank(options.inputs[index]) && numNodes == wholeRows[index]) {
      cuts = allgather({fileRows[index]});
      std::exclusive_scan(cuts.begin(), cuts.end(), cuts.begin(), int64_t{0});
    }
  }
  if (!cuts.empty())
    return cuts;

  Histogram histogram;
  std::optional<int64_t> ownEnd;
  for (size_t index = 0; index < fileRows.size(); ++index) {
    if (signature.arguments[index].role != EW_OWNER)
      continue;
    bool isOwn = namesRank(options.inputs[index]);
    ownEnd = isOwn ? ownEnd.value_or(0) : ownEnd;
    inputs.scan(index, [&](int64_t node) {
      if (isOwn)
        ownEnd = std::max(*ownEnd - 1, std::min(node, INT64_MAX - 1)) + 1;
      else
        histogram.add(node);
    });
  }
  // So are edges: a rank's nodes end with the last one that its edges reach.
  if (ownEnd) {
    cuts = allgather({*ownEnd});
    std::exclusive_scan(cuts.begin(), cuts.end(), cuts.begin(), int64_t{0},
                        std::ranges::max);
    return cuts;
  }
  for (int32_t rank = 0; rank < getWorld().size; ++rank)
    cuts.push_back(histogram.isEmpty()
                       ? getPartBegin(numNodes, rank)
                       : histogram.findQuantile(1.0 * rank / getWorld().size));
  return cuts;
}

//===----------------------------------------------------------------------===//
// METIS
//===----------------------------------------------------------------------===//

namespace {
/// The inputs that hold the two ends of a set of edges.
struct EdgeSet {
  size_t sources, destinations;
};

struct InputGraph {
  std::vector<EdgeSet> sets;
  int64_t numNodes = 0, numEdges = 0;
};
} // namespace

/// A signature names only the destinations. Of the other lists of integers on
/// their edges, such as types, the sources are taken to reach furthest. A wrong
/// guess costs only speed. Returns no edges if an index is invalid.
static InputGraph findGraph(SplitInputs &inputs) {
  std::span arguments(inputs.signature.arguments, inputs.fileRows.size());
  InputGraph graph;
  std::vector<int64_t> bounds(arguments.size(), -1);
  for (size_t index = 0; index < arguments.size(); ++index) {
    const EwParameter &own = arguments[index];
    if (own.split == EW_BY_NODE)
      graph.numNodes = std::max(graph.numNodes, inputs.fileRows[index]);
    if (own.split < EW_BY_EDGE || own.rank != 1 ||
        (own.dtype != EW_I32 && own.dtype != EW_I64))
      continue;
    uint64_t largest = 0;
    inputs.scan(index,
                [&](uint64_t node) { largest = std::max(largest, node); });
    if (largest < INT32_MAX)
      bounds[index] = static_cast<int64_t>(largest) + 1;
  }

  for (size_t owner = 0; owner < arguments.size(); ++owner) {
    if (arguments[owner].role != EW_OWNER || bounds[owner] < 0)
      continue;
    std::optional<size_t> best;
    for (size_t index = 0; index < arguments.size(); ++index)
      if (index != owner && arguments[index].split == arguments[owner].split &&
          inputs.fileRows[index] == inputs.fileRows[owner] &&
          bounds[index] > (best ? bounds[*best] : 0))
        best = index;
    if (!best)
      continue;
    graph.sets.push_back({*best, owner});
    graph.numEdges += inputs.fileRows[owner];
    graph.numNodes = std::max({graph.numNodes, bounds[owner], bounds[*best]});
  }
  return graph;
}

/// Counts the edges, of all ranks, whose ends have different owners.
static int64_t countCut(SplitInputs &inputs, const InputGraph &graph,
                        const OwnNodes &nodes) {
  int64_t count = 0;
  for (EdgeSet set : graph.sets) {
    std::vector<bool> isOwn;
    inputs.scan(set.destinations,
                [&](int64_t node) { isOwn.push_back(nodes.contains(node)); });
    size_t edge = 0;
    inputs.scan(set.sources, [&](int64_t node) {
      count += isOwn.at(edge++) && !nodes.contains(node);
    });
  }
  return getSum(count);
}

/// Only rank 0 holds the whole graph.
static std::vector<int32_t> findOwners(SplitInputs &inputs,
                                       const InputGraph &graph) {
  std::vector<int32_t> owners;
  if (getWorld().rank == 0) {
    std::vector<int32_t> sources, destinations;
    auto read = [&](size_t input, std::vector<int32_t> &nodes) {
      nodes.reserve(graph.numEdges);
      inputs.scan(input, [&](int64_t node) {
        nodes.push_back(static_cast<int32_t>(node));
      });
    };
    for (EdgeSet set : graph.sets) {
      read(set.sources, sources);
      read(set.destinations, destinations);
    }
    owners = partitionNodes(
        sources, destinations,
        static_cast<int32_t>(std::min<int64_t>(graph.numNodes, INT32_MAX)),
        getWorld().size);
  }
  std::vector<int64_t> shared = allgather({owners.begin(), owners.end()});
  return {shared.begin(), shared.end()};
}

OwnNodes edgewise::cutNodes(SplitInputs &inputs) {
  std::vector<int64_t> cuts = cutRanges(inputs);
  EwWorld world = getLaunchedWorld();
  cuts.resize(world.size);
  cuts.push_back(INT64_MAX);
  OwnNodes nodes = {world, cuts[world.rank], cuts[world.rank + 1]};
  const Options &options = inputs.options;
  if (world.size == 1 || options.partition == "ranges" || options.namesRanks())
    return nodes;

  InputGraph graph = findGraph(inputs);
  // METIS gains nothing on nodes that mostly have no edges.
  bool isWorthIt = graph.numEdges <= kMaxPartitionedEdges &&
                   graph.numNodes <= 2 * graph.numEdges;
  if (graph.numEdges == 0 ||
      (!options.partition &&
       (!isWorthIt || static_cast<double>(countCut(inputs, graph, nodes)) <=
                          kGoodCut * static_cast<double>(graph.numEdges))))
    return nodes;
  nodes.owners = findOwners(inputs, graph);
  throwIfFailed(ewSetPartition(nodes.owners.data(), std::ssize(nodes.owners)));
  return nodes;
}
