//===- SortEdgesOnDevice.cpp - Edges grouped by destination, on a GPU -----===//
//
// Drives the kernels of `Kernels.mlir`.
//
//===----------------------------------------------------------------------===//

#include "SortEdgesOnDevice.h"
#include "SortEdges.h"

#include <array>
#include <utility>

using namespace edgewise::runtime;

/// The keys that one warp of the sort takes.
constexpr int64_t kChunkLength = 1024;
/// The values that one thread of a scan takes.
constexpr int64_t kSegmentLength = 64;
constexpr int kDigitBits = 8;

DeviceGrouping::DeviceGrouping(Accelerator &gpu, const EwrtIndices &sources,
                               const EwrtIndices &destinations,
                               AllocationTracker &allocations, bool isShared)
    : gpu(gpu), isShared(isShared) {
  checkGraphSize(sources, destinations);
  int64_t numEdges = destinations.size, numRows = destinations.bound;
  rows.sources = keep(numEdges);
  rows.offsets = keep(numRows + 1);

  // The list of sources is filled last, so the sort can use it.
  Scratch<uint32_t> memory(allocations, numEdges, gpu);
  List keys = {memory.data(), numEdges};
  gather(destinations, {}, keys);
  if (!gpu.survey(destinations).isAscending)
    keys = sort(keys, rows.sources, numRows, allocations);
  gpu.launchOwn("find_offsets", numRows + 1, keys, rows.offsets);
  gather(sources, rows.ids, rows.sources);
  listLongRows(allocations);
}

DeviceGrouping::List DeviceGrouping::keep(int64_t size) {
  return {buffers.emplace_back(allocateOn<uint32_t>(gpu, size)).get(), size};
}

void DeviceGrouping::gather(const EwrtIndices &indices, List order, List list) {
  gpu.launchOwn("gather", list.size, getWords(indices), order, list);
}

/// Replaces each value by the sum of those before it.
void DeviceGrouping::scan(List values, AllocationTracker &allocations) {
  int64_t numSegments = divideCeil(values.size, kSegmentLength);
  Scratch<uint32_t> memory(allocations, numSegments, gpu);
  List sums = {memory.data(), numSegments};
  gpu.launchOwn("scan", numSegments, values, kSegmentLength, sums);
  if (numSegments == 1)
    return;
  scan(sums, allocations);
  gpu.launchOwn("spread", values.size, values, kSegmentLength, sums);
}

/// Sets the ids, and returns whichever of the two lists holds the sorted keys.
DeviceGrouping::List DeviceGrouping::sort(List keys, List spareKeys,
                                          int64_t numRows,
                                          AllocationTracker &allocations) {
  int64_t numChunks = divideCeil(keys.size, kChunkLength);
  Scratch<uint32_t> counterMemory(allocations, numChunks << kDigitBits, gpu);
  List counters = {counterMemory.data(), numChunks << kDigitBits};

  // The last round must write the ids that are kept.
  int64_t numRounds =
      divideCeil(std::bit_width<uint64_t>(numRows - 1), kDigitBits);
  Scratch<uint32_t> idMemory(allocations, numRounds > 1 ? keys.size : 0, gpu);
  std::array<List, 2> ids = {keep(keys.size), {idMemory.data(), keys.size}};
  for (int64_t round = 0; round < numRounds; ++round) {
    int64_t shift = round * kDigitBits;
    gpu.fill(counters.data, 0, counters.size * sizeof(uint32_t));
    gpu.launchOwn("count", keys.size, keys, shift, kChunkLength, counters);
    scan(counters, allocations);
    List newIds = ids[(numRounds - 1 - round) % 2];
    gpu.launchOwn("scatter", numChunks * kEwrtWarpSize, keys, rows.ids, shift,
                  kChunkLength, counters, spareKeys, newIds);
    rows.ids = newIds;
    std::swap(keys, spareKeys);
  }
  return keys;
}

void DeviceGrouping::listLongRows(AllocationTracker &allocations) {
  int64_t most = rows.sources.size / kEwrtGpuPartLength;
  rows.longRows = keep(most);
  rows.firstParts = keep(most);
  rows.partOwners = keep(2 * most);

  using Counts = std::array<uint32_t, 2>;
  Scratch<Counts> counts(allocations, 1, gpu);
  gpu.fill(counts.data(), 0, sizeof(Counts));
  gpu.launchOwn("list_long_rows", rows.offsets.size, rows.offsets,
                kEwrtGpuPartLength, EwrtSpan<Counts>{counts.data(), 2},
                rows.longRows, rows.firstParts, rows.partOwners);
  auto [numLongRows, numParts] = gpu.read(counts.data());
  rows.longRows.size = rows.firstParts.size = numLongRows;
  rows.partOwners.size = numParts;
}
