//===- Tile.cpp - Some edges, and the stages that run on them -------------===//

#include "Tile.h"

#include "Runtime/Core/Call.h"
#include "Runtime/Core/Interrupt.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/Indices.h"
#include "Traversals.h"

#include <numeric>

using namespace edgewise;
using namespace edgewise::runtime;

/// A sum of outer products reads its edges again for each tile of its state, so
/// it takes this many at a time. The number shows in the bits of such sums.
constexpr int64_t kEdgesPerBlock = 192;

static int64_t alignForTile(int64_t size) {
  return divideCeil(size, kEwrtTileAlignment) * kEwrtTileAlignment;
}

Tile::Tile(Call &call, const EwrtTiledSweep &sweep, TileStates states,
           int64_t capacity)
    : call(call), sweep(sweep), states(states),
      capacity(alignForTile(capacity)),
      locals(call.getAllocations(), this->capacity * sweep.scratchBytes),
      sources(call.getAllocations(), capacity + kEwrtLookahead),
      destinations(call.getAllocations(), capacity + kEwrtLookahead),
      ids(call.getAllocations(), capacity + kEwrtLookahead),
      offsets(call.getAllocations(), sweep.size + 1),
      rowNumbers(call.getAllocations(), sweep.size) {
  for (uint32_t *list : {sources.data(), destinations.data(), ids.data()})
    std::fill_n(list, capacity + kEwrtLookahead, 0);
}

//===----------------------------------------------------------------------===//
// Running the body
//===----------------------------------------------------------------------===//

void Tile::runBody(int64_t count, int64_t rows) {
  checkInterrupt();
  numEdges = count;
  numRows = rows;
  nextStates = states.data;
  // Locals that lie close together stay in the cache.
  int64_t used = alignForTile(std::max(count, std::min(sweep.size, capacity)));
  EwrtTileTask task{
      this, count, used, {locals.data(), used * sweep.scratchBytes}};
  sweep.body(&call, sweep.captures, &task);
  isFirst = false;
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
}

void Tile::endPart() {
  if (isFirst && sweep.stateBytes)
    runBody(0, 0);
}

void Tile::addParts(int64_t count) {
  numAdded = count;
  runBody(0, 0);
  numAdded = 0;
}

void Tile::runOnEdges(const Graph &graph, int64_t begin, int64_t end) {
  // What lies ahead lets the kernels prefetch for the next tile.
  int64_t stop = std::min(end + kEwrtLookahead, graph.getSources().size);
  for (auto [indices, list] : {std::pair(&graph.getSources(), sources.data()),
                               {&graph.getDestinations(), destinations.data()}})
    if (indices->elementBytes != 0)
      visit(*indices, [&](const auto *data) {
        std::copy(data + begin, data + stop, list);
      });
  std::iota(ids.data(), ids.data() + (stop - begin), begin);
  runBody(end - begin, 0);
}

void Tile::listEdges(const Grouping &grouping, int64_t begin, int64_t end) {
  int64_t count =
      std::min(end + kEwrtLookahead, grouping.getNumEdges()) - begin;
  EwrtEdgeList edges = grouping.getEdges();
  std::copy_n(edges.sources.data + begin, count, sources.data());
  if (edges.ids.size)
    std::copy_n(edges.ids.data + begin, count, ids.data());
  else
    std::iota(ids.data(), ids.data() + count, begin);
}

void Tile::runOnPiece(const Grouping &grouping, int64_t row, int64_t begin,
                      int64_t end) {
  listEdges(grouping, begin, end);
  std::fill_n(destinations.data(), end - begin, row);
  runBody(end - begin, 0);
}

void Tile::runOnRows(const Grouping &grouping, int64_t begin, int64_t end) {
  const uint32_t *all = grouping.getOffsets().data;
  int64_t first = all[begin];
  listEdges(grouping, first, all[end]);
  offsets[0] = 0;
  for (int64_t number = 0; number < end - begin; ++number) {
    rowNumbers[number] = begin + number;
    offsets[number + 1] = all[begin + number + 1] - first;
    std::fill(&destinations[offsets[number]],
              &destinations[offsets[number + 1]], rowNumbers[number]);
  }
  runBody(all[end] - first, end - begin);
}

void Tile::runOnLongRow(const Grouping &grouping, int64_t row) {
  isLong = true;
  runOnRows(grouping, row, row + 1);
  isLong = false;
}

//===----------------------------------------------------------------------===//
// Stages
//===----------------------------------------------------------------------===//

template <typename Work>
void Tile::guard(Work work) {
  try {
    if (!failure)
      work();
  } catch (...) {
    failure = std::current_exception();
  }
}

EwrtStageTask Tile::getTask(int64_t begin, int64_t end) const {
  return {begin,
          end,
          {destinations.data(), numEdges},
          {{sources.data(), numEdges}, {ids.data(), numEdges}}};
}

void Tile::sweepEdges(const void *captures, int64_t width,
                      EwrtKernel<EwrtStageTask> kernel) {
  auto sweepRange = [&](int64_t begin, int64_t end) {
    EwrtStageTask task = getTask(begin, end);
    kernel(&call, captures, &task);
  };
  if (isLong)
    guard(
        [&] { parallelForRanges(numEdges, getEdgeCycles(width), sweepRange); });
  else if (numEdges)
    sweepRange(0, numEdges);
}

void Tile::sweepRows(const EwrtRowSweep &stage) {
  EwrtEdgeList edges = getTask(0, numEdges).edges;
  guard([&] {
    if (isLong && stage.sweeps.size > 0 && numEdges > getPartLength(stage)) {
      LongRow row{rowNumbers[0], numEdges, edges, 0, nullptr};
      return sweepLongRows(call, {&row, 1}, stage);
    }
    EwrtSpan<const uint32_t> firstSlots = {offsets.data(), numRows + 1};
    EwrtRowsTask task{
        0,         numRows, firstSlots, edges, {rowNumbers.data(), numRows},
        firstSlots};
    stage.rows(&call, stage.captures, &task);
  });
}

void Tile::sweepTotal(const void *captures, int64_t stateBytes,
                      EwrtKernel<EwrtStageBlockTask> block,
                      EwrtKernel<EwrtLongRow> combine) {
  EwrtSpan<char> own = {nextStates, (1 + states.numParts) * stateBytes};
  nextStates += (1 + states.numParts) * alignForTile(stateBytes);
  auto reduce = [&](int64_t begin, int64_t end, int64_t state, bool isEmpty) {
    for (int64_t first = begin; first == begin || first < end;
         first += kEdgesPerBlock) {
      EwrtStageBlockTask task{
          getTask(first, std::min(first + kEdgesPerBlock, end)), state,
          isEmpty && first == begin, own};
      block(&call, captures, &task);
    }
  };
  auto addToTotal = [&](int64_t count) {
    EwrtLongRow all{/*row=*/0, /*degree=*/0, 1 + count, own};
    combine(&call, captures, &all);
  };
  if (numAdded)
    return addToTotal(numAdded);
  if (!isLong)
    return reduce(0, numEdges, part, isFirst);

  guard([&] {
    int64_t numParts = divideCeil(numEdges, kPartLength);
    for (int64_t first = 0; first < numParts; first += states.numParts) {
      int64_t count = std::min(states.numParts, numParts - first);
      parallelFor(count, [&](size_t number) {
        reduce(getPartBegin(numEdges, first + number, numParts),
               getPartBegin(numEdges, first + number + 1, numParts),
               1 + static_cast<int64_t>(number), /*isEmpty=*/true);
      });
      addToTotal(count);
    }
  });
}
