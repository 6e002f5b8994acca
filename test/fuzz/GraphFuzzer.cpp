//===- GraphFuzzer.cpp - Any bytes as a graph file ------------------------===//
//
// The reader may only return a graph whose indices are valid, or throw `Error`.
//
//===----------------------------------------------------------------------===//

#include "MemoryFile.h"

#include "edgewise/IO/GraphFile.h"

#include <algorithm>

using namespace edgewise;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) try {
  io::GraphFile graph = io::readGraphFile(writeMemoryFile(data, size));
  size_t numEdges =
      std::visit([](auto &weight) { return weight.size(); }, graph.weight);
  auto isValid = [&](const std::vector<int64_t> &ids, int64_t bound) {
    return ids.size() == numEdges && std::ranges::all_of(ids, [&](int64_t id) {
             return id >= 0 && id < bound;
           });
  };
  if (!isValid(graph.src, graph.numSrc) || !isValid(graph.dst, graph.numDst))
    std::abort();
  return 0;
} catch (const Error &) {
  return 0;
}
