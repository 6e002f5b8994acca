//===- Traversals.h - The ways to run kernels over a graph ------*- C++ -*-===//
//
// Every way reduces a row in the same order, so that the choice between them,
// and the number of threads, never shows in a result's bits: the row's edges
// are taken in the caller's order and cut into parts of a fixed length; each
// part is reduced from first to last, and then the parts are.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_RUNTIME_SWEEP_TRAVERSALS_H
#define EDGEWISE_LIB_RUNTIME_SWEEP_TRAVERSALS_H

#include "edgewise/Runtime/ABI.h"

#include <algorithm>
#include <span>

namespace edgewise::runtime {

class Call;
class Graph;

/// Roughly what a kernel spends on an edge, for sizing tasks.
inline double getEdgeCycles(int64_t width) {
  return 4 + static_cast<double>(width) / 6;
}

/// Runs `kernel` on the edges as the caller gave them.
void sweepEdges(Call &call, Graph &graph, const void *captures, int64_t width,
                EwrtKernel<EwrtEdgesTask> kernel);

/// Reduces all edges, in the caller's order.
void sweepTotal(Call &call, Graph &graph, const void *captures, int64_t width,
                int64_t stateBytes, EwrtKernel<EwrtBlockTask> block,
                EwrtKernel<EwrtLongRow> combine);

/// Some of a graph's rows: those whose mark is `wanted`, or all if there are no
/// marks. A long row counts as marked.
struct RowFilter {
  std::span<const char> marks = {};
  bool wanted = true;
};

/// Groups the edges, if that is still to do, and runs `sweep` row by row.
void sweepGrouped(Call &call, Graph &graph, const EwrtRowSweep &sweep,
                  RowFilter filter = {});

/// Implements `ewrtSweepRowsEarly`. Returns false, with the arrivals complete
/// and nothing swept, if no row can be swept before that.
bool sweepEarly(Call &call, Graph &graph, const EwrtRowSweep &sweep,
                int64_t numWords, std::span<const int64_t> arriving);

/// Returns whether `sweepDirect` can run `sweep`, and is likely to be faster.
bool prefersDirect(const Graph &graph, const EwrtRowSweep &sweep);

/// Runs `sweep` without grouping: each thread owns a range of destinations,
/// filters their edges and accumulates in the result.
void sweepDirect(Call &call, Graph &graph, const EwrtRowSweep &sweep);

/// Implements `ewrtSweepTiles`.
void sweepTiles(Call &call, Graph &graph, const EwrtTiledSweep &sweep);

/// Implements `ewrtGpuSweep`. A GPU has its own length of a part.
void sweepOnDevice(Call &call, Graph *graph, const EwrtGpuSweep &sweep);

/// The edges of a long row that are still to be reduced.
struct LongRow {
  int64_t row;
  int64_t degree;
  EwrtEdgeList edges;
  /// The position of the first of them in `edges`.
  int64_t begin;
  /// If not null, the state of the first part, whose edges are then left out.
  const char *firstState;
};

/// Returns how many edges make a part of a long row.
int64_t getPartLength(const EwrtRowSweep &sweep);

/// Calls `body(begin, end)` on the stretches of `[begin, end)` that lie between
/// `longRows`, which must ascend.
template <typename Body>
void forEachShortRange(int64_t begin, int64_t end,
                       std::span<const LongRow> longRows, Body body) {
  auto next = std::ranges::lower_bound(longRows, begin, {}, &LongRow::row);
  for (; next != longRows.end() && next->row < end; ++next) {
    body(begin, next->row);
    begin = next->row + 1;
  }
  body(begin, end);
}

/// Computes long rows, with the threads sharing their parts.
void sweepLongRows(Call &call, std::span<const LongRow> rows,
                   const EwrtRowSweep &sweep);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_SWEEP_TRAVERSALS_H
