//===- GraphFuzzer.cpp - Any bytes as a graph file ------------------------===//
//
// The readers may only return a graph whose indices are valid and a matrix that
// is full, or throw `Error`.
//
//===----------------------------------------------------------------------===//

#include "MemoryFile.h"

#include "edgewise/IO/GraphFile.h"

#include <algorithm>

using namespace edgewise;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) try {
  std::string path = writeMemoryFile(data, size);
  try {
    io::MatrixFile matrix = io::readMatrixFile(path);
    if (std::visit([](auto &own) { return std::ssize(own); },
                   matrix.elements) != matrix.numRows * matrix.numColumns)
      std::abort();
  } catch (const Error &) { // NOLINT(bugprone-empty-catch)
  }
  io::GraphFile graph = io::readGraphFile(path);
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
