//===- Tile.h - Some edges, and the stages that run on them -----*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_SWEEP_TILE_H
#define EDGEWISE_LIB_RUNTIME_SWEEP_TILE_H

#include "Runtime/Graph/Graph.h"

#include <exception>

namespace edgewise::runtime {

/// For each stage that reduces all edges, a row of states. The first holds the
/// total so far, and each of the others one part that is still to be added.
struct TileStates {
  char *data;
  int64_t numParts;
};

/// The memory in which one thread works on one tile after another.
class Tile : public EwrtGraph {
public:
  /// Has room for `capacity` edges.
  Tile(Call &call, const EwrtTiledSweep &sweep, TileStates states,
       int64_t capacity);

  /// Makes the next tiles reduce into `state`, which holds nothing yet.
  void beginPart(int64_t state) {
    part = state;
    isFirst = true;
  }
  /// Leaves that state valid, even if the part had no tile.
  void endPart();

  /// Runs the stages on the edges `[begin, end)`, in the caller's order.
  void runOnEdges(const Graph &graph, int64_t begin, int64_t end);
  /// Runs them on the edges of the rows `[begin, end)`.
  void runOnRows(const Grouping &grouping, int64_t begin, int64_t end);
  /// Runs them on the edges of `row` in the slots `[begin, end)`.
  void runOnPiece(const Grouping &grouping, int64_t row, int64_t begin,
                  int64_t end);
  /// Runs them on one long row, on all threads. It adds to the totals itself.
  void runOnLongRow(const Grouping &grouping, int64_t row);
  /// Adds the first `count` parts to the totals, and writes the stages'
  /// outputs.
  void addParts(int64_t count);

  // What the body calls. These do not throw, since it could not pass that on.
  void sweepEdges(const void *captures, int64_t width,
                  EwrtKernel<EwrtStageTask> kernel);
  void sweepRows(const EwrtRowSweep &stage);
  void sweepTotal(const void *captures, int64_t stateBytes,
                  EwrtKernel<EwrtStageBlockTask> block,
                  EwrtKernel<EwrtLongRow> combine);

private:
  /// Lists the sources and ids of the edges in the slots `[begin, end)`.
  void listEdges(const Grouping &grouping, int64_t begin, int64_t end);
  void runBody(int64_t count, int64_t rows);
  /// Runs `work` unless earlier work has failed, and keeps what it throws.
  template <typename Work>
  void guard(Work work);
  EwrtStageTask getTask(int64_t begin, int64_t end) const;

  Call &call;
  const EwrtTiledSweep &sweep;
  TileStates states;
  int64_t capacity;
  Scratch<char> locals;
  /// For each slot, and for each row.
  Scratch<uint32_t> sources, destinations, ids, offsets, rowNumbers;

  int64_t numEdges = 0, numRows = 0;
  int64_t part = 0;
  bool isFirst = true;
  bool isLong = false;
  /// While the body runs only to add parts to the totals, how many.
  int64_t numAdded = 0;
  char *nextStates = nullptr;
  std::exception_ptr failure;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_SWEEP_TILE_H
