//===- SortEdges.h - Edges grouped by destination ---------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGES_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGES_H

#include "Runtime/Core/AllocationTracker.h"
#include "edgewise/Runtime/ABI.h"

#include <vector>

namespace edgewise::runtime {

/// Node and edge numbers are kept in 32 bits, which halves their traffic.
constexpr int64_t kMaxGraphSize = UINT32_MAX;

/// A row of more edges than this is a long row: it is reduced in parts, which
/// threads can share. Changing it changes the bits of such rows' sums.
constexpr int64_t kPartLength = 4096;

/// Throws if the graph has more than `kMaxGraphSize` nodes or edges.
void checkGraphSize(const EwrtIndices &sources,
                    const EwrtIndices &destinations);

/// The edges of each destination, in the caller's order.
class Grouping {
public:
  /// Groups edges whose indices are valid, by a stable counting sort.
  Grouping(const EwrtIndices &sources, const EwrtIndices &destinations,
           AllocationTracker &allocations);

  int64_t getNumRows() const { return numRows; }
  int64_t getNumEdges() const { return numEdges; }

  /// Row `v` has the edges at positions `[offsets[v], offsets[v + 1])`.
  EwrtSpan<const uint32_t> getOffsets() const {
    return {offsets.get(), numRows + 1};
  }
  EwrtEdgeList getEdges() const {
    return {{sourceList.get(), numEdges}, {ids.get(), ids ? numEdges : 0}};
  }
  /// Returns the long rows, ascending.
  const std::vector<uint32_t> &getLongRows() const { return longRows; }

private:
  template <typename Source, typename Destination>
  void adoptOrder(const Source *sources, const Destination *destinations);
  template <typename Source, typename Destination>
  void sort(const Source *sources, const Destination *destinations,
            AllocationTracker &allocations);

  int64_t numRows;
  int64_t numEdges;
  Buffer<uint32_t> offsets;
  Buffer<uint32_t> sourceList;
  /// Null if the edges came in order.
  Buffer<uint32_t> ids;
  std::vector<uint32_t> longRows;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGES_H
