//===- LocalityOrder.cpp - An order of destinations that reuses sources ---===//

#include "LocalityOrder.h"

#include "Runtime/Core/Interrupt.h"

#include <algorithm>
#include <span>

using namespace edgewise::runtime;

/// About as many wide rows as a core's share of the caches holds.
constexpr uint32_t kCachedRows = 4096;
/// A locality order scatters the results and the edges' values, so it must save
/// this share of the misses.
constexpr double kMinSaving = 0.4;

static std::span<const uint32_t> getSources(const Grouping &grouping,
                                            uint32_t row) {
  // Each step of planning reads all rows through here.
  checkInterrupt();
  const uint32_t *offsets = grouping.getOffsets().data;
  const uint32_t *sources = grouping.getEdges().sources.data;
  return {sources + offsets[row], sources + offsets[row + 1]};
}

static std::vector<uint32_t> orderBreadthFirst(const Grouping &grouping) {
  std::vector<uint32_t> order;
  order.reserve(grouping.getNumRows());
  std::vector<bool> isSeen(grouping.getNumRows());
  for (uint32_t row : grouping.getLongRows())
    isSeen[row] = true;
  auto add = [&](uint32_t row) {
    if (row >= isSeen.size() || isSeen[row])
      return;
    isSeen[row] = true;
    order.push_back(row);
  };
  for (size_t root = 0, next = 0; root < isSeen.size(); ++root)
    for (add(root); next < order.size(); ++next)
      std::ranges::for_each(getSources(grouping, order[next]), add);
  return order;
}

/// Counts the reads that miss a first-in, first-out cache of source rows.
static int64_t countMisses(const Grouping &grouping,
                           std::span<const uint32_t> order,
                           int64_t numSources) {
  std::vector<int64_t> evictedAt(numSources);
  int64_t numMisses = 0;
  for (uint32_t row : order)
    for (uint32_t source : getSources(grouping, row))
      if (evictedAt[source] <= numMisses)
        evictedAt[source] = ++numMisses + kCachedRows;
  return numMisses;
}

std::optional<LocalityOrder> LocalityOrder::plan(const Grouping &grouping,
                                                 int64_t numSources) {
  std::vector<uint32_t> order = orderBreadthFirst(grouping), ascending = order;
  std::ranges::sort(ascending);
  auto before =
      static_cast<double>(countMisses(grouping, ascending, numSources));
  auto after = static_cast<double>(countMisses(grouping, order, numSources));
  if (after >= (1 - kMinSaving) * before)
    return std::nullopt;
  return LocalityOrder(grouping, std::move(order));
}

LocalityOrder::LocalityOrder(const Grouping &grouping,
                             std::vector<uint32_t> order)
    : rows(std::move(order)) {
  EwrtEdgeList edges = grouping.getEdges();
  const uint32_t *slots = grouping.getOffsets().data;
  sources.reserve(edges.sources.size + kEwrtLookahead);
  ids.reserve(edges.sources.size + kEwrtLookahead);
  offsets.push_back(0);
  for (uint32_t row : rows) {
    checkInterrupt();
    for (uint32_t slot = slots[row]; slot < slots[row + 1]; ++slot) {
      sources.push_back(edges.sources.data[slot]);
      ids.push_back(edges.ids.size ? edges.ids.data[slot] : slot);
    }
    offsets.push_back(sources.size());
    firstSlots.push_back(slots[row]);
  }
  sources.resize(sources.size() + kEwrtLookahead);
  ids.resize(ids.size() + kEwrtLookahead);
}

EwrtRowsTask LocalityOrder::getTask() const {
  int64_t numRows = std::ssize(rows), numEdges = offsets.back();
  return {0,
          numRows,
          {offsets.data(), numRows + 1},
          {{sources.data(), numEdges}, {ids.data(), numEdges}},
          {rows.data(), numRows},
          {firstSlots.data(), numRows}};
}
