//===- GroupingTest.cpp - Tests of the counting sort ----------------------===//

#include "Runtime/Graph/SortEdges.h"

#include "RandomGraph.h"
#include "Runtime/Core/ThreadPool.h"
#include "gtest/gtest.h"

using namespace edgewise::runtime;

TEST(Grouping, IsStable) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    setNumThreads(std::array{1, 2, 7}[seed % 3]);
    RandomGraph graph(seed);
    AllocationTracker allocations;
    Grouping grouping(graph.getSources(), graph.getDestinations(), allocations);
    const uint32_t *offsets = grouping.getOffsets().data;
    EwrtEdgeList edges = grouping.getEdges();
    EXPECT_EQ(edges.ids.size == 0, std::ranges::is_sorted(graph.dst));

    std::vector<std::vector<uint32_t>> rows(graph.numNodes);
    std::vector<uint32_t> longRows;
    for (uint32_t row = 0; row < graph.numNodes; ++row) {
      for (uint32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
        rows[row].push_back(edges.ids.size ? edges.ids.data[at] : at);
        ASSERT_EQ(int64_t{edges.sources.data[at]}, graph.src[rows[row].back()]);
      }
      if (std::ssize(rows[row]) > kPartLength)
        longRows.push_back(row);
    }
    EXPECT_EQ(rows, graph.getRows());
    EXPECT_EQ(grouping.getLongRows(), longRows);
  }
}
