//===- RadixSort.cpp - A stable sort on a GPU -----------------------------===//
//
// Drives the kernels of `Sort.mlir`, one digit at a time.
//
//===----------------------------------------------------------------------===//

#include "RadixSort.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

/// As many as a warp's counters in `Sort.mlir` have room for.
constexpr int64_t kMaxDigitBits = 9;
/// A warp takes one chunk of keys. More chunks hide more of the latency, but
/// each has a counter for each digit.
constexpr int64_t kMinChunkLength = 256, kMaxChunks = 4096;

void runtime::radixSort(Accelerator &gpu, AllocationTracker &allocations,
                        EwrtGpuIndices keys, int64_t bound, DeviceList sorted,
                        DeviceList order) {
  int64_t size = order.size;
  if (size == 0)
    return;
  int64_t keyBits = std::max<int64_t>(std::bit_width<uint64_t>(bound - 1), 1);
  int64_t numRounds = divideCeil(keyBits, kMaxDigitBits);
  int64_t digitBits = divideCeil(keyBits, numRounds);
  int64_t numDigits = int64_t{1} << digitBits;
  int64_t chunkLength =
      std::max({kMinChunkLength, 2 * numDigits,
                divideCeil(size, kMaxChunks * kEwrtWarpSize) * kEwrtWarpSize});
  int64_t numChunks = divideCeil(size, chunkLength);

  ScratchList counts(gpu, allocations, numDigits * numChunks);
  ScratchList totals(gpu, allocations, numDigits);
  ScratchList spareKeys(gpu, allocations, numRounds > 1 ? size : 0);
  ScratchList spareOrder(gpu, allocations, spareKeys.size);
  DeviceList ids = {};
  for (int64_t round = 0; round < numRounds; ++round) {
    bool isSpare = (numRounds - round) % 2 == 0;
    DeviceList newKeys = isSpare ? spareKeys.get() : sorted,
               newIds = isSpare ? spareOrder.get() : order;
    int64_t shift = round * digitBits;
    gpu.launchOwn("count_digits", numChunks * kEwrtWarpSize, keys, size, shift,
                  numDigits, chunkLength, counts.get());
    gpu.launchOwn("scan_counts", numDigits * kEwrtWarpSize, counts.get(),
                  numChunks, totals.get());
    gpu.launchOwn("move_keys", numChunks * kEwrtWarpSize, keys, ids, shift,
                  chunkLength, counts.get(), totals.get(), newKeys, newIds);
    keys = {{newKeys.data, size}, /*stride=*/1};
    ids = newIds;
  }
}
