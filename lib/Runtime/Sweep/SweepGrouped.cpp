//===- SweepGrouped.cpp - Sweeping grouped edges, row by row --------------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/Graph.h"
#include "Traversals.h"

using namespace edgewise;
using namespace edgewise::runtime;

/// Starting and storing a row costs about as much as this many edges.
constexpr int64_t kRowCostInEdges = 3;

/// Sources with more elements than this overflow the caches.
constexpr int64_t kMaxCachedElements = 6 << 20;
/// In a locality order, narrower rows would share their cache lines with
/// distant ones.
constexpr int64_t kMinReorderedWidth = 16;

/// Returns the cost of the rows before `row`, in edges.
static int64_t getCostBefore(const EwrtRowsTask &all, int64_t row) {
  return all.offsets.data[row] + kRowCostInEdges * row;
}

/// Returns the first row that has at least `cost` before it.
static int64_t findRowAtCost(const EwrtRowsTask &all, int64_t cost) {
  const uint32_t *offsets = all.offsets.data;
  return std::partition_point(offsets, offsets + all.end,
                              [&](const uint32_t &offset) {
                                return getCostBefore(all, &offset - offsets) <
                                       cost;
                              }) -
         offsets;
}

static bool shouldReorderRows(const Graph &graph, const EwrtRowSweep &sweep) {
  // A locality order leaves out just the grouping's long rows.
  return sweep.sweeps.size > 0 && getPartLength(sweep) == kPartLength &&
         sweep.width >= kMinReorderedWidth &&
         graph.getSources().data != graph.getDestinations().data &&
         graph.getSources().bound > kMaxCachedElements / sweep.width;
}

/// Returns the rows that `sweep` reduces in parts, ascending.
static std::vector<LongRow> findLongRows(const Grouping &grouping,
                                         const EwrtRowSweep &sweep) {
  std::vector<LongRow> rows;
  if (sweep.sweeps.size == 0)
    return rows;
  const uint32_t *offsets = grouping.getOffsets().data;
  for (int64_t row : grouping.getLongRows()) {
    int64_t degree = offsets[row + 1] - offsets[row];
    if (degree > getPartLength(sweep))
      rows.push_back({row, degree, grouping.getEdges(), offsets[row], nullptr});
  }
  return rows;
}

/// Calls `body` on each stretch of the rows of `task` that `filter` passes.
template <typename Body>
static void forEachStretch(EwrtRowsTask task, RowFilter filter, Body body) {
  if (filter.marks.empty())
    return body(task);
  auto skip = [&, end = task.end](int64_t row, bool mark) {
    const EwrtSpan<const uint32_t> &nodes = task.destinations;
    while (row < end &&
           !!filter.marks[nodes.size ? nodes.data[row] : row] == mark)
      ++row;
    return row;
  };
  for (int64_t end = task.end;
       (task.begin = skip(task.begin, !filter.wanted)) < end;
       task.begin = task.end) {
    task.end = skip(task.begin, filter.wanted);
    body(task);
  }
}

void runtime::sweepGrouped(Call &call, Graph &graph, const EwrtRowSweep &sweep,
                           RowFilter filter) {
  const Grouping &grouping = graph.getGrouping(call);
  std::vector<LongRow> longRows = findLongRows(grouping, sweep);

  const LocalityOrder *localityOrder =
      shouldReorderRows(graph, sweep) ? graph.getLocalityOrder(call) : nullptr;
  EwrtRowsTask all = localityOrder
                         ? localityOrder->getTask()
                         : EwrtRowsTask{0,
                                        grouping.getNumRows(),
                                        grouping.getOffsets(),
                                        grouping.getEdges(),
                                        /*destinations=*/{},
                                        /*firstSlots=*/grouping.getOffsets()};

  auto sweepShortRows = [&](int64_t beginCost, int64_t endCost) {
    forEachShortRange(findRowAtCost(all, beginCost),
                      findRowAtCost(all, endCost),
                      localityOrder ? std::span<LongRow>() : longRows,
                      [&](int64_t begin, int64_t end) {
                        EwrtRowsTask task = all;
                        task.begin = begin;
                        task.end = end;
                        forEachStretch(task, filter, [&](EwrtRowsTask own) {
                          sweep.rows(&call, sweep.captures, &own);
                        });
                      });
  };
  parallelForRanges(getCostBefore(all, all.end), getEdgeCycles(sweep.width),
                    sweepShortRows);
  if (filter.wanted)
    sweepLongRows(call, longRows, sweep);
}
