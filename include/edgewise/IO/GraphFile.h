//===- GraphFile.h - Graphs in text files -----------------------*- C++ -*-===//

#ifndef EDGEWISE_IO_GRAPHFILE_H
#define EDGEWISE_IO_GRAPHFILE_H

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace edgewise::io {

struct GraphFile {
  std::vector<int64_t> src, dst;
  /// Exact integers, unless some weight is written as a float. A file without
  /// weights has ones.
  std::variant<std::vector<int64_t>, std::vector<double>> weight;
  int64_t numSrc = 0, numDst = 0;
};

/// Reads a Matrix Market file or an edge list, which may be gzipped. Throws
/// `Error` on a bad line. A long read shows its progress on a terminal, and
/// calls `poll` now and then, which may throw to end it.
GraphFile readGraphFile(const std::string &path,
                        const std::function<void()> &poll = {});

} // namespace edgewise::io

#endif // EDGEWISE_IO_GRAPHFILE_H
