//===- RadixSort.h - A stable sort on a GPU ---------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_RADIXSORT_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_RADIXSORT_H

#include "Runtime/Core/Accelerator.h"
#include "Runtime/Core/AllocationTracker.h"

namespace edgewise::runtime {

using DeviceList = EwrtSpan<uint32_t>;

/// A list that lasts as long as its scope.
class ScratchList : public DeviceList {
public:
  ScratchList(Accelerator &gpu, AllocationTracker &allocations, int64_t size)
      : DeviceList{nullptr, size} {
    if (size)
      data = memory.emplace(allocations, size, gpu).data();
  }

  DeviceList get() const { return *this; }
  EwrtGpuIndices getWords() const { return {{data, size}, /*stride=*/1}; }

private:
  std::optional<Scratch<uint32_t>> memory;
};

/// Queues a stable sort of `order.size` keys, which are less than `bound`.
/// `order` gets their positions, and `sorted` the keys themselves.
void radixSort(Accelerator &gpu, AllocationTracker &allocations,
               EwrtGpuIndices keys, int64_t bound, DeviceList sorted,
               DeviceList order);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_RADIXSORT_H
