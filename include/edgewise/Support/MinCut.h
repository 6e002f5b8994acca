//===- MinCut.h - Minimum cuts ----------------------------------*- C++ -*-===//

#ifndef EDGEWISE_SUPPORT_MINCUT_H
#define EDGEWISE_SUPPORT_MINCUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <limits>
#include <optional>
#include <vector>

namespace mlir::ew {

class FlowNetwork {
public:
  static constexpr unsigned kSource = 0, kSink = 1;
  static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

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

} // namespace mlir::ew

#endif // EDGEWISE_SUPPORT_MINCUT_H
