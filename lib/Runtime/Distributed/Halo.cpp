//===- Halo.cpp - The rows that one end of a rank's edges names -----------===//

#include "Halo.h"
#include "Runtime/Core/AllocationTracker.h"
#include "Runtime/Core/Memory.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/Indices.h"

#include "edgewise/Runtime/Error.h"

#include <numeric>

using namespace edgewise;
using namespace edgewise::runtime;

/// Cuts `data` into blocks of `counts` items.
template <typename Byte>
static std::vector<std::span<Byte>>
cut(Byte *data, std::span<const int64_t> counts, size_t itemBytes) {
  std::vector<std::span<Byte>> blocks;
  for (int64_t count : counts)
    data += blocks.emplace_back(data, count * itemBytes).size();
  return blocks;
}

template <typename T>
static const char *asBytes(const std::vector<T> &items) {
  return reinterpret_cast<const char *>(items.data());
}

int64_t Halo::sum(std::span<const int64_t> counts) {
  return std::reduce(counts.begin(), counts.end());
}

Halo::Halo(const EwrtHaloEnd &given, bool isKept) : end(given), isKept(isKept) {
  EwrtIndices &indices = end.indices;
  if (end.copy) {
    const auto *bytes = static_cast<const char *>(indices.data);
    indicesCopy.assign(bytes, bytes + indices.size * indices.elementBytes);
    indices.data = indicesCopy.data();
  }
  if (indices.size > 0)
    visit(indices, [&](const auto *data) {
      std::span nodes(data, indices.size);
      auto [least, most] = std::ranges::minmax(nodes);
      smallest = least;
      largest = most;
      hasStray = end.isOwned && least >= 0 &&
                 !std::ranges::all_of(
                     nodes, [&](int64_t node) { return isOwn(node); });
    });
}

void Halo::check(int64_t bound) const {
  if (end.indices.size == 0 || (smallest >= 0 && largest < bound && !hasStray))
    return;
  EwrtIndices indices = end.indices;
  indices.bound = bound;
  for (int64_t position = 0;; ++position) {
    int64_t index = getIndex(indices, position);
    int64_t edge = end.edgeNumbers ? end.edgeNumbers[position]
                   : partition     ? partition->getOwnNode(position)
                                   : end.firstRow + position;
    if (index < 0 || index >= bound)
      throwOutOfRange(indices, edge, index);
    if (end.isOwned && !isOwn(index))
      throw Error(EW_OUT_OF_RANGE, indices.name, "[", edge, "] = ", index,
                  ", but this rank must have only edges into its own rows",
                  partition ? ""
                            : concat(", [", end.firstRow, ", ",
                                     std::min(bound, end.endRow), ")"));
  }
}

//===----------------------------------------------------------------------===//
// Planning
//===----------------------------------------------------------------------===//

std::vector<int64_t> Halo::findForeignRows(const Plan &made) const {
  std::vector<bool> isNeeded(made.firstRows.back());
  visit(end.indices, [&](const auto *data) {
    for (int64_t node : std::span(data, end.indices.size))
      isNeeded[getPosition(made, node)] = true;
  });
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < made.firstRows.back(); ++row)
    if (isNeeded[row] && !made.isOwn(row))
      rows.push_back(row);
  return rows;
}

/// Turns a plan for all rows into an exchange, if that moves fewer in total.
void Halo::planExchange(Collective &collective, Plan &made) const {
  std::vector<int64_t> needed;
  collective.prepareTogether([&] { needed = findForeignRows(made); });
  made.numNeeded = std::ssize(needed);
  if (sum(collective.meet(made.numForeign - made.numNeeded)) == 0)
    return;

  for (size_t rank = 0; rank < collective.size(); ++rank)
    made.received[rank] =
        std::ranges::lower_bound(needed, made.firstRows[rank + 1]) -
        std::ranges::lower_bound(needed, made.firstRows[rank]);
  std::vector<int64_t> ones(collective.size(), 1);
  collective.exchange(
      cut(asBytes(made.received), ones, sizeof(int64_t)),
      cut(reinterpret_cast<char *>(made.sent.data()), ones, sizeof(int64_t)));
  Buffer<int64_t> wanted;
  collective.prepareTogether([&] {
    made.wanted.resize(sum(made.sent));
    wanted = allocateBuffer<int64_t>(made.wanted.size());
  });
  collective.exchange(
      cut(asBytes(needed), made.received, sizeof(int64_t)),
      cut(reinterpret_cast<char *>(wanted.get()), made.sent, sizeof(int64_t)));
  std::copy_n(wanted.get(), made.wanted.size(), made.wanted.begin());

  made.isExchange = true;
  made.needed = std::move(needed);
  made.received[collective.getSelf()] = made.sent[collective.getSelf()] =
      made.numOwn;
}

namespace {
struct RankRange {
  int64_t firstRow, endRow, largest;
};
} // namespace

/// Returns how many of the first `numRows` rows each range has.
static std::vector<int64_t> countRows(std::span<const RankRange> ranges,
                                      int64_t numRows) {
  std::vector<int64_t> counts;
  int64_t next = 0;
  for (const RankRange &range : ranges) {
    if (range.firstRow != next || range.endRow < next ||
        (&range == &ranges.back() && range.endRow < numRows))
      throw Error(
          EW_INVALID_ARGUMENT, "rank ", counts.size(), " has the rows [",
          range.firstRow, ", ", range.endRow,
          "), but the ranks' rows must follow each other from 0 to the last");
    next = range.endRow;
    counts.push_back(std::min(next, numRows) -
                     std::min(range.firstRow, numRows));
  }
  return counts;
}

const Halo::Plan &Halo::getPlan() {
  std::scoped_lock lock(mutex);
  if (planIsMade)
    return plan;
  Collective collective;
  std::vector<RankRange> ranges =
      collective.meet(RankRange{end.firstRow, end.endRow, largest});

  // Rows past the largest index are never needed.
  int64_t numRows =
      std::ranges::max(ranges, {}, &RankRange::largest).largest + 1;
  Plan made;
  made.received =
      partition ? partition->count(numRows) : countRows(ranges, numRows);
  std::inclusive_scan(made.received.begin(), made.received.end(),
                      std::back_inserter(made.firstRows));
  made.firstOwn = made.firstRows[collective.getSelf()];
  made.numOwn = made.received[collective.getSelf()];
  made.numForeign = numRows - made.numOwn;
  made.sent.assign(collective.size(), made.numOwn);
  if (isKept)
    planExchange(collective, made);
  if (sum(made.received) > INT32_MAX)
    throw Error(EW_INVALID_ARGUMENT, "a rank would see ", sum(made.received),
                " rows, but the limit is ", INT32_MAX);
  plan = std::move(made);
  planIsMade = true;
  return plan;
}

void Halo::writeIndices(int32_t *indices) {
  auto getOwnRow = [&](int64_t node) {
    return partition ? partition->getRow(node) : node - end.firstRow;
  };
  if (end.isOwned && largest >= 0 && getOwnRow(largest) > INT32_MAX)
    throw Error(EW_INVALID_ARGUMENT, "a rank would have ", getOwnRow(largest),
                " rows, but the limit is ", INT32_MAX);
  const std::vector<int64_t> &needed =
      end.isOwned ? plan.needed : getPlan().needed;
  int64_t numBefore =
      std::ranges::lower_bound(needed, plan.firstOwn) - needed.begin();
  auto localize = [&](int64_t node) -> int64_t {
    if (end.isOwned)
      return getOwnRow(node);
    int64_t row = getPosition(plan, node);
    if (!plan.isExchange)
      return row;
    if (plan.isOwn(row))
      return numBefore + row - plan.firstOwn;
    return std::ranges::lower_bound(needed, row) - needed.begin() +
           (row < plan.firstOwn ? 0 : plan.numOwn);
  };
  visit(end.indices, [&](const auto *data) {
    parallelForRanges(end.indices.size, 5, [&](int64_t first, int64_t last) {
      std::transform(data + first, data + last, indices + first, localize);
    });
  });
}

void Halo::writeTargets(int32_t *targets) {
  auto wanted = getPlan().wanted.begin();
  for (int32_t rank = 0; rank < std::ssize(plan.sent); ++rank) {
    bool takesAll = !plan.isExchange || rank == getWorld().rank;
    for (int64_t row = 0; row < plan.sent[rank]; ++row)
      *targets++ =
          static_cast<int32_t>(takesAll ? row : *wanted++ - plan.firstOwn);
  }
}

//===----------------------------------------------------------------------===//
// Moving rows
//===----------------------------------------------------------------------===//

EwExchange Halo::describe(const char *what, const EwTensor &rows) const {
  return {
      nullptr,         what,           static_cast<int64_t>(getRowBytes(rows)),
      plan.numForeign, plan.numNeeded, plan.isExchange};
}

Arrival Halo::shareRows(const EwTensor &own, char *visible,
                        AllocationTracker &allocations) {
  struct Sending {
    Scratch<char> packed;
    std::optional<Exchange> exchange = {};
  };
  size_t rowBytes = getRowBytes(own);
  const auto *rows = static_cast<const char *>(own.data);
  std::shared_ptr<Sending> sending(
      new Sending{{allocations, getPlan().wanted.size() * rowBytes}});
  parallelForRanges(
      std::ssize(plan.wanted), 10 + static_cast<double>(rowBytes) / 8,
      [&](int64_t first, int64_t last) {
        for (int64_t index = first; index < last; ++index)
          std::copy_n(rows + (plan.wanted[index] - plan.firstOwn) * rowBytes,
                      rowBytes, &sending->packed[index * rowBytes]);
      });

  Collective collective;
  agree(collective, {Offer::Kind::ShareRows, own, 0});
  size_t self = collective.getSelf();
  std::vector<int64_t> counts = plan.sent;
  counts[self] = 0;
  auto sent =
      plan.isExchange
          ? cut<const char>(sending->packed.data(), counts, rowBytes)
          : std::vector(counts.size(), std::span(rows, plan.numOwn * rowBytes));
  sent[self] = {};
  auto received = cut(visible, plan.received, rowBytes);
  received[self] = {};
  sending->exchange.emplace(collective.start(sent, received));
  return {{visible, sum(plan.received), static_cast<int64_t>(rowBytes),
           sum(std::span(plan.received).first(self)), plan.numOwn, rows},
          [sending] { sending->exchange->wait(); }};
}

void Halo::returnRows(const EwTensor &visible, char *shared) {
  getPlan();
  Collective collective;
  agree(collective, {Offer::Kind::ReturnRows, visible, 0});
  size_t rowBytes = getRowBytes(visible);
  collective.exchange(
      cut(static_cast<const char *>(visible.data), plan.received, rowBytes),
      cut(shared, plan.sent, rowBytes));
}
