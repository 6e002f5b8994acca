//===- GraphFile.cpp - Graphs in text files -------------------------------===//

#include "Fields.h"
#include "GraphFormats.h"

using namespace edgewise;
using namespace edgewise::io;

namespace {
/// What a file begins with, past its comments.
enum class Start { Nothing, MatrixMarket, Table };
} // namespace

/// Leaves the last of those in `comment`, without its mark.
static Start skipComments(const std::string &path, Lines &lines,
                          std::string &comment) {
  Fields fields;
  while (lines.advance()) {
    std::string_view line = lines.get();
    if (isMatrixMarketBanner(line))
      return Start::MatrixMarket;
    if (splitFields(line, findSeparator(line), fields); !fields.empty())
      break;
    comment = line.substr(std::min(line.find_first_not_of("#% "), line.size()));
  }
  // Its sizes would pass for an edge, and its edges would be reversed.
  if (std::string name = toLower(path);
      name.ends_with(".mtx") || name.ends_with(".mtx.gz"))
    lines.fail("a Matrix Market file must begin with '%%MatrixMarket matrix'");
  return fields.empty() ? Start::Nothing : Start::Table;
}

[[noreturn]] static void refuseColumns() {
  throw Error(EW_INVALID_ARGUMENT,
              "it is a Matrix Market file, whose columns cannot be named");
}

GraphFile io::readGraphFile(const std::string &path,
                            const GraphOptions &options) {
  Lines lines(path, options.poll);
  std::string comment;
  Start start = skipComments(path, lines, comment);
  if (start != Start::MatrixMarket)
    return start == Start::Table ? readEdgeList(lines, comment, options)
                                 : GraphFile();
  if (options.ends || options.weight)
    refuseColumns();
  GraphFile graph = readMatrixMarket(lines);
  if (!options.readsWeight)
    graph.weight = std::vector<int64_t>(graph.src.size(), 1);
  return graph;
}

MatrixFile io::readMatrixFile(const std::string &path,
                              const std::optional<Column> &column) {
  Lines lines(path, /*poll=*/nullptr);
  std::string comment;
  Start start = skipComments(path, lines, comment);
  if (start != Start::MatrixMarket)
    return start == Start::Table ? readNumberTable(lines, comment, column)
                                 : MatrixFile{0, column.has_value()};
  if (column)
    refuseColumns();
  return readMatrixMarketArray(lines);
}
