//===- MinCut.cpp - Minimum cuts ------------------------------------------===//

#include "edgewise/Support/MinCut.h"

using namespace mlir;
using namespace mlir::ew;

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
    double flow = kUnlimited;
    for (unsigned at = kSink; at != kSource; at = arcs[path.back() ^ 1].to)
      flow = std::min(flow, arcs[path.emplace_back(*arrivals[at])].room);
    for (unsigned arc : path) {
      arcs[arc].room -= flow;
      arcs[arc ^ 1].room += flow;
    }
  }
}
