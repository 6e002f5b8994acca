//===- SortEdgesOnDevice.h - Edges grouped on a GPU -------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGESONDEVICE_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGESONDEVICE_H

#include "Runtime/Core/Accelerator.h"
#include "Runtime/Core/AllocationTracker.h"

namespace edgewise::runtime {

/// The edges of each destination, in the caller's order.
class DeviceGrouping {
public:
  /// Groups edges whose indices are valid, and waits until that is done. If
  /// `isShared`, other threads may queue work that reads the result.
  DeviceGrouping(Accelerator &gpu, const EwrtIndices &sources,
                 const EwrtIndices &destinations,
                 AllocationTracker &allocations, bool isShared);
  DeviceGrouping(const DeviceGrouping &) = delete;
  DeviceGrouping &operator=(const DeviceGrouping &) = delete;
  ~DeviceGrouping() {
    if (isShared)
      gpu.synchronizeAll();
  }

  /// Returns the task for its rows, without states.
  const EwrtGpuRows &getRows() const { return rows; }

private:
  using List = EwrtSpan<uint32_t>;

  /// Returns a list that lives as long as the grouping.
  List keep(int64_t size);
  void gather(const EwrtIndices &indices, List order, List list);
  void scan(List values, AllocationTracker &allocations);
  List sort(List keys, List spareKeys, int64_t numRows,
            AllocationTracker &allocations);
  void listLongRows(AllocationTracker &allocations);

  Accelerator &gpu;
  bool isShared;
  std::vector<DeviceBuffer<uint32_t>> buffers;
  EwrtGpuRows rows = {};
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_SORTEDGESONDEVICE_H
