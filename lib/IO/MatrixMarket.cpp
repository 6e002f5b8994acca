//===- MatrixMarket.cpp - Matrix Market's coordinate format ---------------===//
//
// A banner names the kind of values and the symmetry. After any comments come
// the numbers of rows, columns and entries, and then the entries, counted from
// 1. Entry (i, j) is the edge j → i.
//
//===----------------------------------------------------------------------===//

#include "Fields.h"
#include "GraphFormats.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::io;

namespace {
struct Banner {
  bool hasValues;
  /// What an entry's mirror image is multiplied by, or 0 if it has none.
  int mirror;
};
} // namespace

/// Some collections write one percent sign, not two.
static std::string_view dropPercentSigns(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of("% \t"), line.size()));
}

bool io::isMatrixMarketBanner(std::string_view line) {
  return toLower(dropPercentSigns(line)).starts_with("matrixmarket");
}

static Banner readBanner(const Lines &lines) {
  Fields words;
  splitFields(dropPercentSigns(lines.get()), kBlanks, words);
  words.resize(5);
  auto choose = [&](size_t position, const char *what, const Fields &choices) {
    std::string word = toLower(words[position]);
    if (std::ranges::count(choices, word))
      return word;
    std::string listed;
    for (std::string_view choice : choices)
      listed += concat(listed.empty() ? "" : " or ", choice);
    lines.fail("the ", what, " is ", quote(word), ", but must be ", listed);
  };
  choose(1, "object", {"matrix"});
  choose(2, "format", {"coordinate"});
  std::string field =
      choose(3, "field", {"real", "double", "integer", "pattern"});
  std::string symmetry =
      choose(4, "symmetry", {"general", "symmetric", "skew-symmetric"});
  return {field != "pattern", symmetry == "general"     ? 0
                              : symmetry == "symmetric" ? 1
                                                        : -1};
}

/// Moves to the next line that has fields, of which there must be `count`.
static bool readFields(Lines &lines, size_t count, const char *what,
                       Fields &fields) {
  for (fields.clear(); fields.empty();) {
    if (!lines.advance())
      return false;
    splitFields(lines.get(), findSeparator(lines.get()), fields);
  }
  if (fields.size() != count)
    lines.fail(quote(lines.get()), " has ", fields.size(),
               " values, but must have ", count, ": ", what);
  return true;
}

GraphFile io::readMatrixMarket(Lines &lines) {
  Banner banner = readBanner(lines);
  Fields fields;
  if (!readFields(lines, 3, "the numbers of rows, columns and entries", fields))
    lines.fail("the file ends before the matrix's size");
  GraphFile graph;
  graph.numDst =
      readInteger(lines, fields[0], "the number of rows", 0, INT64_MAX);
  graph.numSrc =
      readInteger(lines, fields[1], "the number of columns", 0, INT64_MAX);
  int64_t numEntries =
      readInteger(lines, fields[2], "the number of entries", 0, INT64_MAX);
  if (banner.mirror && graph.numSrc != graph.numDst)
    lines.fail("the matrix is ", graph.numDst, " by ", graph.numSrc,
               ", but one with a symmetry must be square");

  int64_t numRead = 0;
  const char *layout =
      banner.hasValues ? "a row, a column and a value" : "a row and a column";
  for (; readFields(lines, 2 + banner.hasValues, layout, fields); ++numRead) {
    if (numRead == numEntries)
      lines.fail("there are more than the ", numEntries,
                 " entries that the file announces");
    int64_t dst = readInteger(lines, fields[0], "the row", 1, graph.numDst) - 1;
    int64_t src =
        readInteger(lines, fields[1], "the column", 1, graph.numSrc) - 1;
    graph.src.push_back(src);
    graph.dst.push_back(dst);
    std::string_view value = banner.hasValues ? fields[2] : "1";
    appendWeight(lines, value, graph);

    if (banner.mirror < 0 && src == dst && parseFloat(value) != 0)
      lines.fail("the diagonal holds ", quote(value),
                 ", but that of a skew-symmetric matrix is 0");
    if (!banner.mirror || src == dst)
      continue;
    graph.src.push_back(dst);
    graph.dst.push_back(src);
    std::visit(
        [&](auto &weight) { weight.push_back(weight.back() * banner.mirror); },
        graph.weight);
  }
  if (numRead < numEntries)
    lines.fail("the file ends after ", numRead, " of its ", numEntries,
               " entries");
  return graph;
}
