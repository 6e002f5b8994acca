//===- AssignmentSolver.cpp - The cheapest choice for each node
//------------===//
//
// Alpha-expansion: take a choice, and let any set of nodes switch to it. The
// best such set is a minimum cut. Repeat for each choice until none helps.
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

unsigned AssignmentSolver::addNode(ArrayRef<double> costs) {
  nodes.push_back({to_vector<4>(costs), {}});
  return nodes.size() - 1;
}

unsigned AssignmentSolver::addFixedNode(unsigned choice) {
  SmallVector<double> costs(numChoices, kNever);
  costs[choice] = 0;
  return addNode(costs);
}

void AssignmentSolver::addNet(ArrayRef<unsigned> members,
                              ArrayRef<double> costs) {
  for (unsigned member : members)
    if (auto &own = nodes[member].nets;
        own.empty() || own.back() != nets.size())
      own.push_back(nets.size());
  nets.push_back({to_vector(members), to_vector<4>(costs)});
}

double
AssignmentSolver::getCost(const Net &net,
                          function_ref<unsigned(unsigned)> getChoice) const {
  SmallBitVector occurs(numChoices);
  for (unsigned member : net.members)
    occurs.set(getChoice(member));
  double cost = 0;
  for (unsigned choice : occurs.set_bits())
    cost += net.costs[choice];
  return cost;
}

double AssignmentSolver::getNetCost(ArrayRef<unsigned> choices, unsigned node,
                                    unsigned choice) const {
  double cost = 0;
  for (unsigned net : nodes[node].nets)
    cost += getCost(nets[net], [&](unsigned member) {
      return member == node ? choice : choices[member];
    });
  return cost;
}

double AssignmentSolver::getTotal(ArrayRef<unsigned> choices) const {
  double total = 0;
  for (auto [node, choice] : zip_equal(nodes, choices))
    total += node.costs[choice];
  for (const Net &net : nets)
    total += getCost(net, [&](unsigned member) { return choices[member]; });
  return total;
}

/// A node on the source's side of the cut keeps its choice, and one on the
/// sink's takes `choice`.
std::vector<unsigned> AssignmentSolver::expand(ArrayRef<unsigned> choices,
                                               unsigned choice) const {
  FlowNetwork network;
  std::vector<unsigned> vertices;
  for (auto [node, own] : zip_equal(nodes, choices)) {
    unsigned vertex = vertices.emplace_back(network.addVertex());
    double growth = node.costs[choice] - node.costs[own];
    if (growth > 0)
      network.addArc(FlowNetwork::kSource, vertex, growth);
    else
      network.addArc(vertex, FlowNetwork::kSink, -growth);
  }

  for (const Net &net : nets) {
    // A choice is paid for if any member keeps it.
    SmallVector<unsigned> keepers(numChoices, 0);
    for (unsigned member : net.members) {
      unsigned own = choices[member], &anyKeeps = keepers[own];
      if (!anyKeeps) {
        anyKeeps = network.addVertex();
        network.addArc(anyKeeps, FlowNetwork::kSink,
                       own == choice ? 0 : net.costs[own]);
      }
      network.addArc(vertices[member], anyKeeps, kNever);
    }
    // The new one is paid for if any member takes it, unless one has it.
    if (keepers[choice])
      continue;
    unsigned anyTakes = network.addVertex();
    network.addArc(FlowNetwork::kSource, anyTakes, net.costs[choice]);
    for (unsigned member : net.members)
      network.addArc(anyTakes, vertices[member], kNever);
  }

  network.cut();
  std::vector<unsigned> expanded(choices.begin(), choices.end());
  for (auto [own, vertex] : zip_equal(expanded, vertices))
    if (!network.isWithSource(vertex))
      own = choice;
  return expanded;
}

std::vector<unsigned> AssignmentSolver::solve() const {
  std::vector<unsigned> best;
  // The result depends on the start, so each choice gets to be that.
  for (unsigned start : seq(numChoices)) {
    std::vector<unsigned> choices;
    for (const Node &node : nodes)
      choices.push_back(node.costs[start] < kNever
                            ? start
                            : min_element(node.costs) - node.costs.begin());
    for (unsigned choice = start, numFailed = 0; numFailed < numChoices;
         choice = (choice + 1) % numChoices) {
      std::vector<unsigned> expanded = expand(choices, choice);
      if (getTotal(expanded) < getTotal(choices)) {
        choices = std::move(expanded);
        numFailed = 0;
      }
      ++numFailed;
    }
    if (start == 0 || getTotal(choices) < getTotal(best))
      best = std::move(choices);
  }
  return best;
}
