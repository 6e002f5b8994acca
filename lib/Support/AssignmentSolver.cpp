//===- AssignmentSolver.cpp - The cheapest label for each node ------------===//
//
// Alpha-expansion: take a label, and let any set of nodes switch to it. The
// best such set is a minimum cut. Repeat for each label until none helps.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Support/AssignmentSolver.h"

#include "edgewise/Support/MinCut.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallBitVector.h"

#include <limits>

using namespace llvm;
using namespace mlir::ew;

constexpr double kNever = std::numeric_limits<double>::infinity();

unsigned Labeling::addNode(ArrayRef<double> costs) {
  nodes.push_back({to_vector<4>(costs), {}});
  return nodes.size() - 1;
}

unsigned Labeling::addFixedNode(unsigned label) {
  SmallVector<double> costs(numLabels, kNever);
  costs[label] = 0;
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
