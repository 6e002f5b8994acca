//===- GraphFile.h - Graphs in text files -----------------------*- C++ -*-===//

#ifndef EDGEWISE_IO_GRAPHFILE_H
#define EDGEWISE_IO_GRAPHFILE_H

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace edgewise::io {

/// Exact integers, unless one is written as a float.
using Numbers = std::variant<std::vector<int64_t>, std::vector<double>>;

struct GraphFile {
  std::vector<int64_t> src, dst;
  /// A file without weights has ones.
  Numbers weight;
  int64_t numSrc = 0, numDst = 0;
  /// For each node, if the file has names in place of numbers.
  std::vector<std::string> names;
  /// If not empty, says what the reader has had to guess.
  std::string note;
};

/// A column of an edge list: its heading, or its position from 0.
using Column = std::variant<std::string, size_t>;

struct GraphOptions {
  /// The sources and the destinations.
  std::optional<std::array<Column, 2>> ends = {};
  std::optional<Column> weight = {};
  bool readsWeight = true;
  /// How the user names the ends and the weight, for messages.
  const char *endsOption = "file:column=", *weightOption = "file:column=";
  /// Is called now and then, and may throw to end the reading.
  std::function<void()> poll = {};
};

/// Reads a Matrix Market file or an edge list, which may be gzipped. Throws
/// `Error` on a bad line. A long read shows its progress on a terminal.
GraphFile readGraphFile(const std::string &path,
                        const GraphOptions &options = {});

/// A dense matrix, row by row.
struct MatrixFile {
  int64_t numRows = 0, numColumns = 0;
  Numbers elements;
  std::string note;
};

/// Reads a table of numbers or a Matrix Market array, in the same way. With a
/// `column`, it reads just that one of a table.
MatrixFile readMatrixFile(const std::string &path,
                          const std::optional<Column> &column = {});

} // namespace edgewise::io

#endif // EDGEWISE_IO_GRAPHFILE_H
