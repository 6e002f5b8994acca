//===- RandomGraph.h - Seeded graphs for tests ------------------*- C++ -*-===//

#ifndef EDGEWISE_TEST_UNIT_RANDOMGRAPH_H
#define EDGEWISE_TEST_UNIT_RANDOMGRAPH_H

#include "edgewise/Runtime/ABI.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

/// Empty, small or large; uniform or with hubs; shuffled or sorted.
struct RandomGraph {
  explicit RandomGraph(unsigned seed) {
    std::mt19937 random(seed);
    numNodes = std::array{1, 3, 200, 5000}[random() % 4];
    int numEdges = std::array{0, 5, 3000, 150'000}[random() % 4];
    bool hasHubs = random() % 2;
    for (int edge = 0; edge < numEdges; ++edge) {
      src.push_back(static_cast<int32_t>(random() % numNodes));
      auto node = static_cast<int64_t>(random() % numNodes);
      dst.push_back(hasHubs && random() % 3 == 0 ? node % 3 : node);
    }
    if (random() % 4 == 0)
      std::ranges::sort(dst);
  }

  EwrtIndices getSources() const {
    return {src.data(), std::ssize(src), sizeof(int32_t), numNodes, "src"};
  }
  EwrtIndices getDestinations() const {
    return {dst.data(), std::ssize(dst), sizeof(int64_t), numNodes, "dst"};
  }

  /// Returns the edges of each destination, in the caller's order.
  std::vector<std::vector<uint32_t>> getRows() const {
    std::vector<std::vector<uint32_t>> rows(numNodes);
    for (uint32_t edge = 0; edge < dst.size(); ++edge)
      rows[dst[edge]].push_back(edge);
    return rows;
  }

  int64_t numNodes;
  std::vector<int32_t> src;
  std::vector<int64_t> dst;
};

#endif // EDGEWISE_TEST_UNIT_RANDOMGRAPH_H
