//===- Labeling.cpp - The cheapest label for each node --------------------===//
//
// Alpha-expansion: take a label, and let any set of nodes switch to it. The
// best such set is a minimum cut. Repeat for each label until none helps.
//
//===----------------------------------------------------------------------===//

#include "Labeling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallBitVector.h"

#include <limits>

using namespace llvm;
using namespace mlir::ew;

constexpr double kNever = std::numeric_limits<double>::infinity();

namespace {
class FlowNetwork {
public:
  static constexpr unsigned kSource = 0, kSink = 1;

  unsigned addVertex() {
    arcsFrom.emplace_back();
    return arcsFrom.size() - 1;
  }
  void addArc(unsigned from, unsigned to, double capacity) {
    arcsFrom[from].push_back(arcs.size());
    arcs.push_back({to, capacity});
    arcsFrom[to].push_back(arcs.size());
    arcs.push_back({from, 0});
  }

  /// Finds a minimum cut, by augmenting along shortest paths.
  void cut();
  bool isWithSource(unsigned vertex) const {
    return vertex == kSource || arrivals[vertex];
  }

private:
  /// Arcs come in pairs, so `arc ^ 1` is the way back.
  struct Arc {
    unsigned to;
    double room;
  };

  bool findPath();

  std::vector<Arc> arcs;
  std::vector<SmallVector<unsigned>> arcsFrom{2};
  /// The arc by which the last search reached each vertex.
  std::vector<std::optional<unsigned>> arrivals;
};
} // namespace

bool FlowNetwork::findPath() {
  arrivals.assign(arcsFrom.size(), std::nullopt);
  std::vector<unsigned> reached = {kSource};
  for (size_t next = 0; next < reached.size() && !arrivals[kSink]; ++next) {
    for (unsigned arc : arcsFrom[reached[next]]) {
      if (arcs[arc].room > 0 && !isWithSource(arcs[arc].to)) {
        arrivals[arcs[arc].to] = arc;
        reached.push_back(arcs[arc].to);
      }
    }
  }
  return arrivals[kSink].has_value();
}

void FlowNetwork::cut() {
  while (findPath()) {
    SmallVector<unsigned> path;
    double flow = kNever;
    for (unsigned at = kSink; at != kSource; at = arcs[path.back() ^ 1].to)
      flow = std::min(flow, arcs[path.emplace_back(*arrivals[at])].room);
    for (unsigned arc : path) {
      arcs[arc].room -= flow;
      arcs[arc ^ 1].room += flow;
    }
  }
}

unsigned Labeling::addNode(ArrayRef<double> costs) {
  nodes.push_back({to_vector<4>(costs), {}});
  return nodes.size() - 1;
}

unsigned Labeling::addFixedNode(unsigned label, double cost) {
  SmallVector<double> costs(numLabels, kNever);
  costs[label] = cost;
  return addNode(costs);
}

void Labeling::addNet(ArrayRef<unsigned> members, ArrayRef<double> costs) {
  for (unsigned member : members)
    if (auto &own = nodes[member].nets;
        own.empty() || own.back() != nets.size())
      own.push_back(nets.size());
  nets.push_back({to_vector(members), to_vector<4>(costs)});
}

double Labeling::getCost(const Net &net,
                         function_ref<unsigned(unsigned)> getLabel) const {
  SmallBitVector occurs(numLabels);
  for (unsigned member : net.members)
    occurs.set(getLabel(member));
  double cost = 0;
  for (unsigned label : occurs.set_bits())
    cost += net.costs[label];
  return cost;
}

double Labeling::getNetCost(ArrayRef<unsigned> labels, unsigned node,
                            unsigned label) const {
  double cost = 0;
  for (unsigned net : nodes[node].nets)
    cost += getCost(nets[net], [&](unsigned member) {
      return member == node ? label : labels[member];
    });
  return cost;
}

double Labeling::getTotal(ArrayRef<unsigned> labels) const {
  double total = 0;
  for (auto [node, label] : zip_equal(nodes, labels))
    total += node.costs[label];
  for (const Net &net : nets)
    total += getCost(net, [&](unsigned member) { return labels[member]; });
  return total;
}

/// A node on the source's side of the cut keeps its label, and one on the
/// sink's takes `label`.
std::vector<unsigned> Labeling::expand(ArrayRef<unsigned> labels,
                                       unsigned label) const {
  FlowNetwork network;
  std::vector<unsigned> vertices;
  for (auto [node, own] : zip_equal(nodes, labels)) {
    unsigned vertex = vertices.emplace_back(network.addVertex());
    double growth = node.costs[label] - node.costs[own];
    if (growth > 0)
      network.addArc(FlowNetwork::kSource, vertex, growth);
    else
      network.addArc(vertex, FlowNetwork::kSink, -growth);
  }

  for (const Net &net : nets) {
    // A label is paid for if any member keeps it.
    SmallVector<unsigned> keepers(numLabels, 0);
    for (unsigned member : net.members) {
      unsigned own = labels[member], &anyKeeps = keepers[own];
      if (!anyKeeps) {
        anyKeeps = network.addVertex();
        network.addArc(anyKeeps, FlowNetwork::kSink,
                       own == label ? 0 : net.costs[own]);
      }
      network.addArc(vertices[member], anyKeeps, kNever);
    }
    // The new one is paid for if any member takes it, unless one has it.
    if (keepers[label])
      continue;
    unsigned anyTakes = network.addVertex();
    network.addArc(FlowNetwork::kSource, anyTakes, net.costs[label]);
    for (unsigned member : net.members)
      network.addArc(anyTakes, vertices[member], kNever);
  }

  network.cut();
  std::vector<unsigned> expanded(labels.begin(), labels.end());
  for (auto [own, vertex] : zip_equal(expanded, vertices))
    if (!network.isWithSource(vertex))
      own = label;
  return expanded;
}

std::vector<unsigned> Labeling::solve() const {
  std::vector<unsigned> best;
  // The result depends on the start, so each label gets to be that.
  for (unsigned start : seq(numLabels)) {
    std::vector<unsigned> labels;
    for (const Node &node : nodes)
      labels.push_back(node.costs[start] < kNever
                           ? start
                           : min_element(node.costs) - node.costs.begin());
    for (unsigned label = start, numFailed = 0; numFailed < numLabels;
         label = (label + 1) % numLabels) {
      std::vector<unsigned> expanded = expand(labels, label);
      if (getTotal(expanded) < getTotal(labels)) {
        labels = std::move(expanded);
        numFailed = 0;
      }
      ++numFailed;
    }
    if (start == 0 || getTotal(labels) < getTotal(best))
      best = std::move(labels);
  }
  return best;
}
