//===- EdgeFilter.cpp - Finding the edges into a range of rows ------------===//
//
// A branch on each edge would be unpredictable. Instead eight destinations are
// compared at once, and a table turns the resulting mask into their ids.
//
//===----------------------------------------------------------------------===//

#include "EdgeFilter.h"

#include "edgewise/Runtime/Architecture.h"

#include <array>
#include <bit>
#include <cstring>

using namespace edgewise;
using namespace edgewise::runtime;

constexpr int kNumLanes = 8;

template <typename T>
using Lanes [[clang::ext_vector_type(kNumLanes)]] = T;

/// For each mask, the positions of its set bits.
constexpr auto kSetLanes = [] {
  std::array<std::array<uint8_t, kNumLanes>, 1 << kNumLanes> table = {};
  for (unsigned mask = 0; mask < table.size(); ++mask)
    for (unsigned rest = mask, count = 0; rest; rest &= rest - 1)
      table[mask][count++] = std::countr_zero(rest);
  return table;
}();

/// The hardware loses a stream while the caller works on what was kept.
static void prefetch(const EwrtIndices &indices, int64_t position) {
  __builtin_prefetch(
      std::bit_cast<void *>(std::bit_cast<int64_t>(indices.data) +
                            position * indices.elementBytes),
      /*rw=*/0, /*locality=*/2);
}

template <typename Index>
[[gnu::always_inline]] static int64_t
filter(EwrtIndices sources, EwrtIndices destinations, Range edges, Range rows,
       uint32_t *ids) {
  const auto *data = static_cast<const Index *>(destinations.data);
  uint64_t firstRow = rows.begin, numRows = rows.end - rows.begin;
  int64_t count = 0, id = edges.begin;
  for (; id + kNumLanes <= edges.end; id += kNumLanes) {
    prefetch(sources, id + (edges.end - edges.begin));
    prefetch(destinations, id + (edges.end - edges.begin));
    Lanes<Index> own;
    std::memcpy(&own, data + id, sizeof own);
    auto mask = std::bit_cast<uint8_t>(__builtin_convertvector(
        __builtin_convertvector(own, Lanes<uint64_t>) - firstRow < numRows,
        Lanes<bool>));
    Lanes<uint32_t> kept =
        static_cast<uint32_t>(id) +
        __builtin_convertvector(std::bit_cast<Lanes<uint8_t>>(kSetLanes[mask]),
                                Lanes<uint32_t>);
    std::memcpy(ids + count, &kept, sizeof kept);
    count += std::popcount(mask);
  }
  for (; id < edges.end; ++id) {
    ids[count] = id;
    count += static_cast<uint64_t>(data[id]) - firstRow < numRows;
  }
  return count;
}

EDGEWISE_CLONE_FOR_VECTOR_UNITS
static int64_t filterOnThisCPU(const EwrtIndices &sources,
                               const EwrtIndices &destinations, Range edges,
                               Range rows, uint32_t *ids) {
  if (destinations.elementBytes == sizeof(int32_t))
    return filter<int32_t>(sources, destinations, edges, rows, ids);
  return filter<int64_t>(sources, destinations, edges, rows, ids);
}

int64_t runtime::filterEdgesByDestination(const EwrtIndices &sources,
                                          const EwrtIndices &destinations,
                                          Range edges, Range rows,
                                          uint32_t *ids) {
  return filterOnThisCPU(sources, destinations, edges, rows, ids);
}
