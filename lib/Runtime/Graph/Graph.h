//===- Graph.h - Edges, checked and grouped on demand -----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_GRAPH_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_GRAPH_H

#include "Border.h"
#include "LocalityOrder.h"
#include "Runtime/Core/Lazy.h"
#include "SortEdges.h"
#include "SortEdgesOnDevice.h"

#include "edgewise/Runtime/Place.h"

#include <atomic>
#include <optional>
#include <string>

struct EwrtGraph {};

namespace edgewise::runtime {

class Call;

/// The caller's edges with what has been derived from them so far. Calls on
/// several threads may share a graph through their binding.
class Graph : public EwrtGraph {
public:
  /// `isKept` says that a binding keeps the graph, which makes checking and
  /// grouping it preparation.
  Graph(const char *where, const EwrtIndices &sources,
        const EwrtIndices &destinations, bool isKept)
      : where(where), sources(sources), destinations(destinations),
        kept(isKept) {}

  /// Makes the graph independent of the arrays that it was given.
  void copyIndices(Call &call);

  /// Keeps the owners of those arrays alive.
  void hold(std::shared_ptr<const void> first,
            std::shared_ptr<const void> second) {
    owners = {std::move(first), std::move(second)};
  }

  const char *getLocation() const { return where.c_str(); }
  const EwrtIndices &getSources() const { return sources; }
  const EwrtIndices &getDestinations() const { return destinations; }
  bool isKept() const { return kept; }
  bool hasPassedCheck() const { return isChecked; }

  bool hasEnds(const EwrtIndices &from, const EwrtIndices &to) const {
    auto isSame = [](const EwrtIndices &left, const EwrtIndices &right) {
      return left.data == right.data && left.size == right.size &&
             left.elementBytes == right.elementBytes &&
             left.bound == right.bound && left.place == right.place;
    };
    return isSame(sources, from) && isSame(destinations, to);
  }

  /// Throws if an index is out of range. A graph that passed is not read again.
  void check(Call &call);

  /// For indices on the host, and for those on a GPU.
  const Grouping &getGrouping(Call &call);
  const DeviceGrouping &getDeviceGrouping(Call &call);

  /// Returns a better order for the grouping's rows, if there is one. Planning
  /// it costs about a sweep, so the first that asks goes without.
  const LocalityOrder *getLocalityOrder(Call &call);

  /// Returns null if it has first been asked for another range of sources.
  const Border *getBorder(Call &call, int64_t firstOwn, int64_t numOwn);

private:
  void checkOnDevice(Call &call);

  /// A copy, since a shared graph may outlive the code that made it.
  std::string where;
  EwrtIndices sources;
  EwrtIndices destinations;
  bool kept;
  std::array<std::shared_ptr<const void>, 2> owners;
  std::optional<Scratch<char>> sourcesCopy;
  std::optional<Scratch<char>> destinationsCopy;

  std::atomic<bool> isChecked = false;
  /// Whether the check on a GPU has found the destinations in order.
  std::atomic<bool> isAscending = false;
  Lazy<Grouping> grouping;
  Lazy<DeviceGrouping> deviceGrouping;
  std::atomic<int64_t> numOrderRequests = 0;
  Lazy<std::optional<LocalityOrder>> localityOrder;
  Lazy<Border> border;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_GRAPH_H
