//===- Indices.cpp - The caller's index arrays ----------------------------===//
//
// The scans gather sign bits with `|` rather than compare, since that
// vectorises for 64-bit indices on every CPU.
//
//===----------------------------------------------------------------------===//

#include "Indices.h"

#include "Runtime/Core/ThreadPool.h"
#include "edgewise/Runtime/Error.h"

#include <atomic>
#include <mutex>

using namespace edgewise;
using namespace edgewise::runtime;

constexpr double kScanCycles = 0.5;

/// Returns whether the indices at positions `[begin, end)` are all valid.
static bool areInRange(const EwrtIndices &indices, int64_t begin, int64_t end) {
  return visit(indices, [&](const auto *data) {
    uint64_t last = indices.bound - 1;
    uint64_t signs = 0;
    for (int64_t position = begin; position < end; ++position) {
      auto index = static_cast<uint64_t>(int64_t{data[position]});
      signs |= index | (last - index);
    }
    return static_cast<int64_t>(signs) >= 0;
  });
}

void runtime::checkRange(const EwrtIndices &indices) {
  std::atomic<bool> isValid = true;
  parallelForRanges(indices.size, kScanCycles, [&](int64_t begin, int64_t end) {
    if (!areInRange(indices, begin, end))
      isValid = false;
  });
  if (isValid)
    return;

  int64_t position = 0;
  while (position + 1 < indices.size &&
         areInRange(indices, position, position + 1))
    ++position;
  throwOutOfRange(indices, position, getIndex(indices, position));
}

void runtime::throwOutOfRange(const EwrtIndices &indices, int64_t position,
                              int64_t index) {
  throw Error(EW_OUT_OF_RANGE, indices.name, "[", position, "] = ", index,
              " is out of range [0, ", indices.bound, ")");
}

bool runtime::isAscending(const EwrtIndices &indices) {
  // Unsorted edges nearly always show it at once, so scan in short blocks.
  constexpr int64_t kBlock = 256;
  std::atomic<bool> ascends = true;
  parallelForRanges(indices.size, kScanCycles, [&](int64_t begin, int64_t end) {
    visit(indices, [&](const auto *data) {
      for (int64_t at = std::max<int64_t>(begin, 1); at < end && ascends;) {
        int64_t signs = 0;
        for (int64_t stop = std::min(at + kBlock, end); at < stop; ++at)
          signs |= data[at] - data[at - 1];
        if (signs < 0)
          ascends = false;
      }
    });
  });
  return ascends;
}

int64_t runtime::findLargest(const EwrtIndices &indices) {
  std::mutex mutex;
  int64_t largest = -1;
  parallelForRanges(indices.size, kScanCycles, [&](int64_t begin, int64_t end) {
    if (begin == end)
      return;
    int64_t local = visit(indices, [&](const auto *data) -> int64_t {
      return *std::max_element(data + begin, data + end);
    });
    std::scoped_lock lock(mutex);
    largest = std::max(largest, local);
  });
  return largest;
}
