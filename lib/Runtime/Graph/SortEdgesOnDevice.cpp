//===- SortEdgesOnDevice.cpp - Edges grouped by destination, on a GPU -----===//
//
// Drives the kernels of `Rows.mlir`.
//
//===----------------------------------------------------------------------===//

#include "SortEdgesOnDevice.h"
#include "SortEdges.h"

using namespace edgewise::runtime;

/// Rows whose degrees differ by less than a kernel's step take equally long.
/// They stay in the caller's order, in which neighbours are often close.
constexpr int64_t kDegreeStep = 4;
/// These hold the most parts that a graph can have.
constexpr int kPartBits = 26;

DeviceGrouping::DeviceGrouping(Accelerator &gpu, const EwrtIndices &sources,
                               const EwrtIndices &destinations,
                               bool isAscending, AllocationTracker &allocations)
    : gpu(gpu) {
  checkGraphSize(sources, destinations);
  gpu.refuseCapture("groups edges; keep the graph or a binding, and call once "
                    "before capturing");
  allocateLists(destinations.bound, destinations.size, isAscending);
  groupEdges(sources, destinations, allocations);
  balanceRows(allocations);
  gpu.publish();
}

void DeviceGrouping::allocateLists(int64_t numRows, int64_t numEdges,
                                   bool isAscending) {
  EwrtGpuRows &rows = lists.rows;
  int64_t mostLongRows = numEdges / (kEwrtGpuPartLength + 1);
  std::initializer_list<std::pair<DeviceList *, int64_t>> sizes = {
      {&rows.offsets, numRows + 1},
      {&rows.sources, numEdges},
      {&rows.ids, isAscending ? 0 : numEdges},
      {&rows.longRows, mostLongRows},
      {&rows.firstParts, mostLongRows},
      {&rows.partOwners, 2 * mostLongRows + (mostLongRows > 0)},
      {&lists.counts, sizeof(Counts) / sizeof(uint32_t)},
      {&lists.segments, 3 * numRows}};
  auto pad = [](int64_t size) {
    constexpr int64_t kWords = kEwrtDeviceAlignment / sizeof(uint32_t);
    return divideCeil(size, kWords) * kWords + kEwrtLookahead;
  };
  int64_t total = 0;
  for (auto [list, size] : sizes)
    total += pad(size);
  memory = allocateOn<uint32_t>(gpu, total, Lifetime::BeyondCall);
  for (uint32_t *next = memory.get(); auto [list, size] : sizes) {
    *list = {next, size};
    next += pad(size);
  }
}

void DeviceGrouping::groupEdges(const EwrtIndices &sources,
                                const EwrtIndices &destinations,
                                AllocationTracker &allocations) {
  const EwrtGpuRows &rows = lists.rows;
  EwrtGpuIndices keys = getWords(destinations);
  // The list of sources is filled last, so it can hold the sorted keys.
  if (rows.ids.size) {
    radixSort(gpu, allocations, keys, destinations.bound, rows.sources,
              rows.ids);
    keys = {{rows.sources.data, rows.sources.size}, /*stride=*/1};
  }
  gpu.launchOwn("find_offsets", rows.offsets.size, keys, destinations.size,
                rows.offsets);
  gpu.launchOwn("gather", rows.sources.size, getWords(sources), rows.ids,
                rows.sources);
}

void DeviceGrouping::balanceRows(AllocationTracker &allocations) {
  const EwrtGpuRows &rows = lists.rows;
  int64_t numRows = rows.offsets.size - 1;
  ScratchList ranks(gpu, allocations, numRows);
  ScratchList sorted(gpu, allocations, numRows);
  ScratchList order(gpu, allocations, numRows);
  gpu.fill(lists.counts.data, 0, sizeof(Counts));
  gpu.launchOwn("rank_rows", numRows, rows.offsets, kEwrtGpuPartLength,
                kDegreeStep, ranks.get(), lists.counts, rows.longRows,
                rows.firstParts, rows.partOwners);
  radixSort(gpu, allocations, ranks.getWords(),
            kEwrtGpuPartLength / kDegreeStep + 2, sorted, order);

  static std::atomic<uint64_t> numGroupings = 0;
  uint64_t serial = ++numGroupings;
  std::span<uint64_t> mailboxes = gpu.getMailboxes();
  stamp = serial << kPartBits;
  mailbox = &mailboxes[serial % mailboxes.size()];
  gpu.launchOwn("list_segments", numRows, rows.offsets, order.get(),
                lists.segments, lists.counts, stamp,
                Window(mailbox, 1, sizeof *mailbox));
}

EwrtGpuBalancedRows DeviceGrouping::trimTo(Counts counts) const {
  EwrtGpuBalancedRows trimmed = lists;
  trimmed.rows.longRows.size = trimmed.rows.firstParts.size =
      std::min<int64_t>(counts.numLongRows, lists.rows.longRows.size);
  trimmed.rows.partOwners.size = counts.numParts;
  return trimmed;
}

EwrtGpuBalancedRows DeviceGrouping::getRows() const {
  if (postedParts < 0) {
    uint64_t posted = std::atomic_ref(*mailbox).load() ^ stamp;
    if (posted >> kPartBits)
      return lists;
    postedParts = static_cast<int64_t>(posted);
  }
  auto numParts = static_cast<uint32_t>(postedParts);
  return trimTo({numParts / 2, numParts});
}

EwrtGpuBalancedRows DeviceGrouping::waitForRows() const {
  Counts counts = exactCounts.get([&] {
    return gpu.read(reinterpret_cast<const Counts *>(lists.counts.data));
  });
  postedParts = counts.numParts;
  return trimTo(counts);
}
