//===- LocalityOrder.h - An order that reuses source rows -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_LOCALITYORDER_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_LOCALITYORDER_H

#include "SortEdges.h"

#include <optional>

namespace edgewise::runtime {

/// The short rows of a grouping, breadth first, so that rows which share
/// sources are close. Each row keeps the order of its edges, and so its bits.
class LocalityOrder {
public:
  /// Returns nothing if that would save few of the reads that miss the cache.
  static std::optional<LocalityOrder> plan(const Grouping &grouping,
                                           int64_t numSources);

  /// Returns the task for all rows.
  EwrtRowsTask getTask() const;

private:
  LocalityOrder(const Grouping &grouping, std::vector<uint32_t> order);

  std::vector<uint32_t> rows, offsets, firstSlots, sources, ids;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_LOCALITYORDER_H
