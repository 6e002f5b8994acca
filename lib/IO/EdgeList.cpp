//===- EdgeList.cpp - A table with a row for each edge --------------------===//
//
// The table starts at the first line whose first field is a number. The line
// above it is its header, and any before that are titles.
//
//===----------------------------------------------------------------------===//

#include "Fields.h"
#include "GraphFormats.h"

#include <algorithm>
#include <span>

using namespace edgewise;
using namespace edgewise::io;

constexpr int kMaxTitles = 20;

constexpr std::string_view kSourceNames[] = {"src", "source", "from", "start",
                                             "origin"};
constexpr std::string_view kDestinationNames[] = {
    "dst", "dest", "destination", "target", "to", "end"};
constexpr std::string_view kWeightNames[] = {"w", "weight", "weights",
                                             "edgeweight", "value"};

namespace {
struct Columns {
  size_t src, dst;
  std::optional<size_t> weight;
};

/// A line above the table.
struct Heading {
  std::string text;
  int64_t number = 0;

  Fields split(char separator) const {
    // Between tabs, a name may hold spaces or be empty.
    bool hasTabs = separator == kBlanks && text.find('\t') != text.npos;
    Fields fields;
    splitFields(text, hasTabs ? '\t' : separator, fields);
    return fields;
  }

  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...message) const {
    throw Error(EW_INVALID_ARGUMENT, "line ", number, ": ", quote(text),
                message...);
  }
};
} // namespace

static bool isNumber(std::string_view field) {
  return parseFloat(field).has_value();
}

static size_t findFilled(const Fields &fields) {
  return std::ranges::find_if_not(fields, &std::string_view::empty) -
         fields.begin();
}

/// Finds a column such as `Source`, `source_id` or `FromNodeId`.
static std::optional<size_t>
findColumn(const Fields &header, std::span<const std::string_view> names) {
  for (size_t column = 0; column < header.size(); ++column) {
    std::string name = toLower(header[column]);
    std::erase_if(name,
                  [](char c) { return c == ' ' || c == '_' || c == '-'; });
    for (std::string_view suffix : {"id", "index", "node"})
      if (name.ends_with(suffix))
        name.resize(name.size() - suffix.size());
    if (std::ranges::count(names, name))
      return column;
  }
  return std::nullopt;
}

static Columns chooseColumns(const Heading &heading, char separator,
                             const Fields &row) {
  Fields header = heading.split(separator);
  std::optional<size_t> src = findColumn(header, kSourceNames);
  std::optional<size_t> dst = findColumn(header, kDestinationNames);
  std::optional<size_t> weight = findColumn(header, kWeightNames);
  bool isNamed = src && dst;
  // A damaged first edge must not pass for a header.
  if (!isNamed && header.size() == row.size() &&
      std::ranges::any_of(header, isNumber))
    heading.fail(
        " is neither a header nor an edge, whose ids must be integers");
  // R leaves out the name of its column of row numbers.
  if (isNamed && header.size() < row.size())
    heading.fail(" names ", header.size(), " columns, but the first edge has ",
                 row.size());

  // A column of row numbers, as pandas writes, has an empty name.
  size_t first =
      header.size() == row.size() ? findFilled(header) : findFilled(row);
  Columns columns = isNamed ? Columns{*src, *dst} : Columns{first, first + 1};
  size_t next = std::max(columns.src, columns.dst) + 1;
  if (weight >= next || (isNamed && weight))
    columns.weight = weight;
  else if (next < row.size() &&
           (header.size() != row.size() || isNumber(row[next])))
    columns.weight = next;
  return columns;
}

GraphFile io::readEdgeList(Lines &lines) {
  Fields fields;
  auto splitLine = [&] {
    splitFields(lines.get(), findSeparator(lines.get()), fields);
    return !fields.empty();
  };
  auto advance = [&] {
    while (lines.advance())
      if (splitLine())
        return true;
    return false;
  };

  Heading heading;
  splitLine();
  for (int numTitles = 0; !isNumber(fields[findFilled(fields)]); ++numTitles) {
    heading = {std::string(lines.get()), lines.getNumber()};
    if (numTitles < kMaxTitles && advance())
      continue;
    Fields header = heading.split(findSeparator(heading.text));
    if (numTitles < kMaxTitles && findColumn(header, kSourceNames) &&
        findColumn(header, kDestinationNames))
      return {};
    heading.fail(
        " is not an edge, nor is any line above it; node ids must be integers");
  }

  Columns columns = chooseColumns(heading, findSeparator(lines.get()), fields);
  size_t numColumns = fields.size();
  size_t numNeeded =
      std::max({columns.src, columns.dst, columns.weight.value_or(0)}) + 1;
  if (numColumns < numNeeded)
    lines.fail(quote(lines.get()),
               " has too few columns; an edge has a source, a destination and "
               "perhaps a weight");
  // The columns that a header names past those that are read may be empty.
  size_t numNamed = heading.split(findSeparator(lines.get())).size();

  GraphFile graph;
  do {
    if (fields.size() != numColumns &&
        (fields.size() < numNeeded || fields.size() > numNamed))
      lines.fail(quote(lines.get()), " has ", fields.size(),
                 " columns, but the first edge has ", numColumns);
    int64_t src =
        readInteger(lines, fields[columns.src], "the source", 0, INT64_MAX - 1);
    int64_t dst = readInteger(lines, fields[columns.dst], "the destination", 0,
                              INT64_MAX - 1);
    graph.src.push_back(src);
    graph.dst.push_back(dst);
    appendWeight(lines, columns.weight ? fields[*columns.weight] : "1", graph);
    graph.numSrc = graph.numDst = std::max({graph.numSrc, src + 1, dst + 1});
  } while (advance());
  return graph;
}
