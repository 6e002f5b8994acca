//===- SweepGrouped.cpp - Sweeping grouped edges, row by row --------------===//

#include "Call.h"
#include "Graph.h"
#include "Sweep.h"
#include "ThreadPool.h"

using namespace edgewise;
using namespace edgewise::runtime;

/// Starting and storing a row costs about as much as this many edges.
constexpr int64_t kRowCostInEdges = 3;

/// Returns the cost of the rows before `row`, in edges.
static int64_t getCostBefore(const Grouping &grouping, int64_t row) {
  return grouping.getOffsets().data[row] + kRowCostInEdges * row;
}

/// Returns the first row that has at least `cost` before it.
static int64_t findRowAtCost(const Grouping &grouping, int64_t cost) {
  const uint32_t *offsets = grouping.getOffsets().data;
  return std::partition_point(offsets, offsets + grouping.getNumRows(),
                              [&](const uint32_t &offset) {
                                return getCostBefore(grouping,
                                                     &offset - offsets) < cost;
                              }) -
         offsets;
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

void runtime::sweepGrouped(Call &call, Graph &graph,
                           const EwrtRowSweep &sweep) {
  const Grouping &grouping = graph.getGrouping(call);
  std::vector<LongRow> longRows = findLongRows(grouping, sweep);

  auto sweepShortRows = [&](int64_t beginCost, int64_t endCost) {
    forEachShortRange(findRowAtCost(grouping, beginCost),
                      findRowAtCost(grouping, endCost), longRows,
                      [&](int64_t begin, int64_t end) {
                        EwrtRowsTask task{begin, end, grouping.getOffsets(),
                                          grouping.getEdges()};
                        sweep.rows(&call, sweep.captures, &task);
                      });
  };
  parallelForRanges(getCostBefore(grouping, grouping.getNumRows()),
                    getEdgeCycles(sweep.width), sweepShortRows);
  sweepLongRows(call, longRows, sweep);
}
