//===- SweepTiles.cpp - Sweeping the edges tile by tile -------------------===//
//
// The edges are cut into parts, and a thread takes one part at a time, tile
// after tile. A stage that reduces all edges has a state for each part. Those
// are added to its total in their order, a wave of parts at a time. The parts
// depend only on the graph, so the number of threads, which sizes a wave, never
// shows in the bits.
//
// A long row is a tile by itself. Those come last, each on all threads.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Core/ThreadPool.h"
#include "Tile.h"
#include "Traversals.h"

#include <deque>
#include <ranges>

using namespace edgewise;
using namespace edgewise::runtime;

/// A part has about this many tiles, unless there would be too many parts.
constexpr int64_t kTilesPerPart = 4;
constexpr int64_t kMaxTiledParts = 256;

/// Each thread gets this many parts before they are added to the totals.
constexpr int64_t kPartsPerThread = 4;

namespace {
/// Cuts a graph into parts, and those into tiles.
class Tiler {
public:
  Tiler(Call &call, Graph &graph, const EwrtTiledSweep &sweep)
      : graph(graph), size(sweep.size), hasRows(sweep.cut == EwrtTileCut::Rows),
        grouping(sweep.cut == EwrtTileCut::Edges ? nullptr
                                                 : &graph.getGrouping(call)),
        total(hasRows ? getCostBefore(grouping->getNumRows())
                      : graph.getSources().size),
        // An even number keeps two threads equally busy.
        numParts(std::clamp<int64_t>(total / (kTilesPerPart * size) / 2 * 2, 1,
                                     kMaxTiledParts)) {}

  int64_t getNumParts() const { return numParts; }

  /// Returns the most edges of any tile that is not a long row.
  int64_t getCapacity() const {
    int64_t most = std::min(size, graph.getSources().size);
    for (int64_t row = 0; hasRows && row < grouping->getNumRows(); ++row)
      if (getDegree(row) <= kPartLength)
        most = std::max(most, getDegree(row));
    return most;
  }

  void sweepPart(Tile &tile, int64_t part) const;
  void sweepLongRows(Call &call, const EwrtTiledSweep &sweep,
                     TileStates states) const;

private:
  void sweepRows(Tile &tile, int64_t begin, int64_t end) const;
  void sweepPieces(Tile &tile, int64_t begin, int64_t end) const;

  int64_t getEdgesBefore(int64_t row) const {
    return grouping->getOffsets().data[row];
  }
  int64_t getDegree(int64_t row) const {
    return getEdgesBefore(row + 1) - getEdgesBefore(row);
  }
  /// A row counts as one edge, so that rows without any are shared too.
  int64_t getCostBefore(int64_t row) const { return getEdgesBefore(row) + row; }
  int64_t findRowAtCost(int64_t cost) const {
    return *std::ranges::partition_point(
        std::views::iota(int64_t{0}, grouping->getNumRows() + 1),
        [&](int64_t row) { return getCostBefore(row) < cost; });
  }

  const Graph &graph;
  int64_t size;
  /// Whether tiles have whole rows.
  bool hasRows;
  const Grouping *grouping;
  int64_t total;
  int64_t numParts;
};
} // namespace

void Tiler::sweepPart(Tile &tile, int64_t part) const {
  int64_t begin = getPartBegin(total, part, numParts);
  int64_t end = getPartBegin(total, part + 1, numParts);
  if (!grouping) {
    for (; begin < end; begin += size)
      tile.runOnEdges(graph, begin, std::min(begin + size, end));
  } else if (hasRows) {
    sweepRows(tile, findRowAtCost(begin), findRowAtCost(end));
  } else {
    sweepPieces(tile, begin, end);
  }
}

void Tiler::sweepPieces(Tile &tile, int64_t begin, int64_t end) const {
  auto [offsets, numOffsets] = grouping->getOffsets();
  for (int64_t next = 0; begin < end; begin = next) {
    int64_t row =
        std::upper_bound(offsets, offsets + numOffsets, begin) - offsets - 1;
    next = std::min({begin + size, getEdgesBefore(row + 1), end});
    tile.runOnPiece(*grouping, row, begin, next);
  }
}

void Tiler::sweepRows(Tile &tile, int64_t begin, int64_t end) const {
  for (int64_t row = begin, next = 0; row < end; row = next) {
    next = row + 1;
    while (next < std::min(end, row + size) &&
           getEdgesBefore(next + 1) - getEdgesBefore(row) <= size)
      ++next;
    if (getDegree(row) <= kPartLength)
      tile.runOnRows(*grouping, row, next);
  }
}

void Tiler::sweepLongRows(Call &call, const EwrtTiledSweep &sweep,
                          TileStates states) const {
  if (!hasRows || grouping->getLongRows().empty())
    return;
  int64_t longest = 0;
  for (int64_t row : grouping->getLongRows())
    longest = std::max(longest, getDegree(row));
  Tile tile(call, sweep, states, longest);
  for (int64_t row : grouping->getLongRows())
    tile.runOnLongRow(*grouping, row);
}

void runtime::sweepTiles(Call &call, Graph &graph,
                         const EwrtTiledSweep &sweep) {
  checkGraphSize(graph.getSources(), graph.getDestinations());
  graph.check(call);
  Tiler tiler(call, graph, sweep);
  int64_t numParts = tiler.getNumParts();
  int64_t numThreads = std::min<int64_t>(getNumThreads(), numParts);
  int64_t waveSize = sweep.stateBytes
                         ? std::min(kPartsPerThread * numThreads, numParts)
                         : numParts;

  Scratch<char> memory(call.getAllocations(),
                       (1 + waveSize) * sweep.stateBytes);
  TileStates states = {memory.data(), waveSize};
  std::deque<Tile> tiles;
  for (int64_t capacity = tiler.getCapacity(); std::ssize(tiles) < numThreads;)
    tiles.emplace_back(call, sweep, states, capacity);
  tiles.front().beginPart(0);
  tiles.front().endPart();

  for (int64_t first = 0; first < numParts; first += waveSize) {
    int64_t count = std::min(waveSize, numParts - first);
    std::atomic<int64_t> next = 0;
    parallelFor(tiles.size(), [&](size_t thread) {
      for (int64_t part = next++; part < count; part = next++) {
        tiles[thread].beginPart(1 + part);
        tiler.sweepPart(tiles[thread], first + part);
        tiles[thread].endPart();
      }
    });
    if (sweep.stateBytes)
      tiles.front().addParts(count);
  }
  tiler.sweepLongRows(call, sweep, states);
}
