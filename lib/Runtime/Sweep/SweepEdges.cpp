//===- SweepEdges.cpp - Visiting edges in the caller's order --------------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Core/Interrupt.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/Graph.h"
#include "Runtime/Graph/Indices.h"
#include "Traversals.h"

#include <array>

using namespace edgewise;
using namespace edgewise::runtime;

/// Edges per kernel call: few enough that their indices stay in the L1 cache.
constexpr int64_t kBlockLength = 512;

/// A sum of outer products, such as a weight's gradient, reads a block's rows
/// again for each tile of its large state. So few of them stay in the caches.
constexpr int64_t kShortBlockLength = 96;
constexpr int64_t kMinLargeStateBytes = 8192;

/// Bounds the states of a reduction over all edges. Like the length of a block,
/// it shows in the bits of such sums.
constexpr int64_t kMaxTotalParts = 64;

namespace {
/// Indices widened to the one type that kernels read, with their lookahead.
class IndexBlock {
public:
  EwrtSpan<const int64_t> load(const EwrtIndices &indices, int64_t begin,
                               int64_t end) {
    int64_t stop = std::min(end + kEwrtLookahead, indices.size);
    if (indices.elementBytes != 0)
      visit(indices, [&](const auto *data) {
        std::copy(data + begin, data + stop, storage.begin());
      });
    return {storage.data(), end - begin};
  }

private:
  std::array<int64_t, kBlockLength + kEwrtLookahead> storage{};
};
} // namespace

/// Calls `body` with the task of each block of the edges `[begin, end)`, and at
/// least once.
template <typename Body>
static void forEachBlock(const Graph &graph, int64_t begin, int64_t end,
                         int64_t length, Body body) {
  IndexBlock sources, destinations;
  for (int64_t first = begin; first == begin || first < end; first += length) {
    checkInterrupt();
    int64_t last = std::min(first + length, end);
    body(
        EwrtEdgesTask{first, sources.load(graph.getSources(), first, last),
                      destinations.load(graph.getDestinations(), first, last)});
  }
}

void runtime::sweepEdges(Call &call, Graph &graph, const void *captures,
                         int64_t width, EwrtKernel<EwrtEdgesTask> kernel) {
  graph.check(call);
  parallelForRanges(graph.getSources().size, getEdgeCycles(width),
                    [&](int64_t begin, int64_t end) {
                      forEachBlock(graph, begin, end, kBlockLength,
                                   [&](const EwrtEdgesTask &task) {
                                     kernel(&call, captures, &task);
                                   });
                    });
}

void runtime::sweepTotal(Call &call, Graph &graph, const void *captures,
                         int64_t width, int64_t stateBytes,
                         EwrtKernel<EwrtBlockTask> block,
                         EwrtKernel<EwrtLongRow> combine) {
  graph.check(call);
  int64_t numEdges = graph.getSources().size;
  // An even number of parts keeps two threads equally busy.
  int64_t numParts =
      std::clamp<int64_t>(numEdges / kBlockLength / 2 * 2, 1, kMaxTotalParts);
  Scratch<char> memory(call.getAllocations(), numParts * stateBytes);
  EwrtSpan<char> states = {memory.data(), numParts * stateBytes};

  auto reducePart = [&](int64_t part) {
    int64_t begin = getPartBegin(numEdges, part, numParts);
    forEachBlock(
        graph, begin, getPartBegin(numEdges, part + 1, numParts),
        stateBytes < kMinLargeStateBytes ? kBlockLength : kShortBlockLength,
        [&](const EwrtEdgesTask &edges) {
          EwrtBlockTask task{edges, part, edges.firstId == begin, states};
          block(&call, captures, &task);
        });
  };
  double partCycles = getEdgeCycles(width) * static_cast<double>(numEdges) /
                      static_cast<double>(numParts);
  parallelForRanges(numParts, partCycles, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part)
      reducePart(part);
  });
  EwrtLongRow all{/*row=*/0, numEdges, numParts, states};
  combine(&call, captures, &all);
}
