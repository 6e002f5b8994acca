//===- SortEdgesOnDevice.h - Edges grouped on a GPU -------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGESONDEVICE_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGESONDEVICE_H

#include "RadixSort.h"
#include "Runtime/Core/Lazy.h"

#include <atomic>

namespace edgewise::runtime {

/// The edges of each destination, in the caller's order.
class DeviceGrouping {
public:
  /// Queues the grouping of edges whose indices are valid, and never waits.
  DeviceGrouping(Accelerator &gpu, const EwrtIndices &sources,
                 const EwrtIndices &destinations, bool isAscending,
                 AllocationTracker &allocations);

  /// Lets this thread's work read it.
  void acquire() const { gpu.acquire(memory.get()); }

  /// Returns the task for its rows, without states. Its lists of long rows and
  /// of parts have room to spare, until the GPU has reported their lengths.
  EwrtGpuBalancedRows getRows() const;
  /// Like that, but waits for those lengths.
  EwrtGpuBalancedRows waitForRows() const;

private:
  struct Counts {
    uint32_t numLongRows, numParts;
  };

  void allocateLists(int64_t numRows, int64_t numEdges, bool isAscending);
  void groupEdges(const EwrtIndices &sources, const EwrtIndices &destinations,
                  AllocationTracker &allocations);
  void balanceRows(AllocationTracker &allocations);
  EwrtGpuBalancedRows trimTo(Counts counts) const;

  Accelerator &gpu;
  DeviceBuffer<uint32_t> memory;
  EwrtGpuBalancedRows lists = {};

  /// The GPU posts this, plus the number of parts, to a mailbox that later
  /// groupings reuse.
  uint64_t stamp = 0;
  uint64_t *mailbox = nullptr;
  mutable std::atomic<int64_t> postedParts = -1;
  mutable Lazy<Counts> exactCounts;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGESONDEVICE_H
