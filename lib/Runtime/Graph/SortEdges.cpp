//===- SortEdges.cpp - Edges grouped by destination -----------------------===//

#include "SortEdges.h"

#include "Indices.h"
#include "Runtime/Core/Interrupt.h"
#include "Runtime/Core/ThreadPool.h"
#include "edgewise/Runtime/Error.h"

#include <utility>

using namespace edgewise;
using namespace edgewise::runtime;

/// Sorters write side by side in each row. While the lists fit the caches, they
/// must each have about this many edges there, or they fight over cache lines.
constexpr int64_t kMinEdgesPerSorterAndRow = 8;
constexpr int64_t kMaxCachedEdges = 1 << 19;
constexpr int64_t kMinEdgesPerSorter = 1 << 15;

/// How many edges ahead a sorter fetches the lines that it will write.
constexpr int64_t kPrefetchEdges = 16;
constexpr int64_t kEdgesBetweenChecks = 1 << 20;

void runtime::checkGraphSize(const EwrtIndices &sources,
                             const EwrtIndices &destinations) {
  auto check = [](int64_t size, const char *what) {
    if (size > kMaxGraphSize)
      throw Error(EW_INVALID_ARGUMENT, "a reduction over ", size, " ", what,
                  " is past the limit of ", kMaxGraphSize);
  };
  check(destinations.size, "edges");
  check(destinations.bound, "destinations");
  check(sources.bound, "sources");
}

static Buffer<uint32_t> allocateEdgeList(int64_t numEdges) {
  auto list = allocateBuffer<uint32_t>(numEdges + kEwrtLookahead);
  std::fill_n(list.get() + numEdges, kEwrtLookahead, 0);
  return list;
}

Grouping::Grouping(const EwrtIndices &sources, const EwrtIndices &destinations,
                   AllocationTracker &allocations)
    : numRows(destinations.bound), numEdges(destinations.size) {
  checkGraphSize(sources, destinations);
  offsets = allocateBuffer<uint32_t>(numRows + 1);
  sourceList = allocateEdgeList(numEdges);

  bool isInOrder = isAscending(destinations);
  visit(sources, [&](const auto *src) {
    visit(destinations, [&](const auto *dst) {
      if (isInOrder)
        adoptOrder(src, dst);
      else
        sort(src, dst, allocations);
    });
  });

  if (numEdges > kPartLength)
    for (int64_t row = 0; row < numRows; ++row)
      if (offsets[row + 1] - offsets[row] > kPartLength)
        longRows.push_back(row);
}

template <typename Source, typename Destination>
void Grouping::adoptOrder(const Source *sources,
                          const Destination *destinations) {
  parallelForRanges(numEdges, 3, [&](int64_t begin, int64_t end) {
    std::copy(sources + begin, sources + end, sourceList.get() + begin);
    int64_t row = begin ? int64_t{destinations[begin - 1]} + 1 : 0;
    for (int64_t edge = begin; edge < end; ++edge)
      for (; row <= destinations[edge]; ++row)
        offsets[row] = edge;
  });
  int64_t numReached = numEdges ? int64_t{destinations[numEdges - 1]} + 1 : 0;
  std::fill(offsets.get() + numReached, offsets.get() + numRows + 1, numEdges);
}

template <typename Source, typename Destination>
void Grouping::sort(const Source *sources, const Destination *destinations,
                    AllocationTracker &allocations) {
  ids = allocateEdgeList(numEdges);

  // Each sorter takes a stretch of the edges and has a cursor for every row.
  // Their number is capped so that all cursors take O(nodes + edges) memory.
  int64_t degree = numEdges / numRows;
  int64_t most = numEdges > kMaxCachedEdges ? 1 + degree
                                            : degree / kMinEdgesPerSorterAndRow;
  size_t numSorters = std::clamp<int64_t>(
      std::min(numEdges / kMinEdgesPerSorter, most), 1, getNumThreads());
  Scratch<uint32_t> allCursors(allocations, numSorters * numRows);
  auto forEachSorter = [&](auto body) {
    parallelFor(numSorters, [&](size_t sorter) {
      int64_t end = getPartBegin(numEdges, sorter + 1, numSorters);
      for (int64_t begin = getPartBegin(numEdges, sorter, numSorters);
           begin < end; begin += kEdgesBetweenChecks) {
        checkInterrupt();
        body(&allCursors[sorter * numRows], begin,
             std::min(begin + kEdgesBetweenChecks, end));
      }
    });
  };

  parallelFor(numSorters, [&](size_t sorter) {
    std::fill_n(&allCursors[sorter * numRows], numRows, 0);
  });
  forEachSorter([&](uint32_t *counts, int64_t begin, int64_t end) {
    for (int64_t edge = begin; edge < end; ++edge)
      ++counts[destinations[edge]];
  });

  uint32_t position = 0;
  for (int64_t row = 0; row < numRows; ++row) {
    offsets[row] = position;
    for (size_t sorter = 0; sorter < numSorters; ++sorter)
      position += std::exchange(allCursors[sorter * numRows + row], position);
  }
  offsets[numRows] = position;

  forEachSorter([&](uint32_t *cursors, int64_t begin, int64_t end) {
    for (int64_t edge = begin; edge < end; ++edge) {
      if (numEdges > kMinEdgesPerSorter && edge + 2 * kPrefetchEdges < end) {
        __builtin_prefetch(&cursors[destinations[edge + 2 * kPrefetchEdges]]);
        uint32_t ahead = cursors[destinations[edge + kPrefetchEdges]];
        __builtin_prefetch(&sourceList[ahead], /*rw=*/1);
        __builtin_prefetch(&ids[ahead], /*rw=*/1);
      }
      uint32_t target = cursors[destinations[edge]]++;
      sourceList[target] = sources[edge];
      ids[target] = edge;
    }
  });
}
