//===- SweepEdges.cpp - Visiting edges in the caller's order --------------===//

#include "Call.h"
#include "Graph.h"
#include "Indices.h"
#include "Sweep.h"
#include "ThreadPool.h"

#include <array>

using namespace edgewise;
using namespace edgewise::runtime;

/// Edges per kernel call: few enough that their indices stay in the L1 cache.
constexpr int64_t kBlockLength = 512;

namespace {
/// Indices widened to the one type that kernels read, with their lookahead.
class IndexBlock {
public:
  EwrtSpan<const int64_t> load(const EwrtIndices &indices, int64_t begin,
                               int64_t end) {
    int64_t stop = std::min(end + kEwrtLookahead, indices.size);
    visit(indices, [&](const auto *data) {
      std::copy(data + begin, data + stop, storage.begin());
    });
    return {storage.data(), end - begin};
  }

private:
  std::array<int64_t, kBlockLength + kEwrtLookahead> storage{};
};
} // namespace

void runtime::sweepEdges(Call &call, Graph &graph, const void *captures,
                         int64_t width, EwrtKernel<EwrtEdgesTask> kernel) {
  graph.check(call);
  parallelForRanges(
      graph.getSources().size, getEdgeCycles(width),
      [&](int64_t begin, int64_t end) {
        IndexBlock sources, destinations;
        for (int64_t first = begin; first < end; first += kBlockLength) {
          int64_t last = std::min(first + kBlockLength, end);
          EwrtEdgesTask task{
              first, sources.load(graph.getSources(), first, last),
              destinations.load(graph.getDestinations(), first, last)};
          kernel(&call, captures, &task);
        }
      });
}
