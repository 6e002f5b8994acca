//===- MatrixMarket.cpp - Matrix Market's formats -------------------------===//
//
// A banner names the kind of values and the symmetry. After any comments come
// the numbers of rows, columns and entries, and then the entries, counted from
// 1. Entry (i, j) is the edge j → i. An array has no number of entries, and
// lists its elements column by column.
//
//===----------------------------------------------------------------------===//

#include "Fields.h"
#include "GraphFormats.h"

#include <algorithm>
#include <utility>

using namespace edgewise;
using namespace edgewise::io;

namespace {
struct Banner {
  bool isArray, hasValues;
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
  bool isArray = choose(2, "format", {"coordinate", "array"}) == "array";
  Fields fields = {"real", "double", "integer", "unsigned-integer", "pattern"};
  fields.resize(fields.size() - isArray);
  std::string field = choose(3, "field", fields);
  std::string symmetry =
      choose(4, "symmetry", {"general", "symmetric", "skew-symmetric"});
  return {isArray, field != "pattern",
          symmetry == "general"     ? 0
          : symmetry == "symmetric" ? 1
                                    : -1};
}

namespace {
struct Sizes {
  int64_t numRows, numColumns, numEntries;
};

class Reader {
public:
  explicit Reader(Lines &lines) : lines(lines), banner(readBanner(lines)) {}

  bool isArray() const { return banner.isArray; }
  MatrixFile readArray();
  GraphFile readCoordinates();

private:
  bool advance();
  void checkCount(size_t count, const char *what) const;
  Sizes readSizes(size_t count, const char *what) const;
  bool isEntryOf(const Sizes &sizes) const;
  void addEntry(const Sizes &sizes);

  Lines &lines;
  Banner banner;
  Fields fields;
  /// Network Repository writes the sizes as a comment.
  std::optional<Sizes> commented;
  GraphFile graph;
};
} // namespace

static std::optional<Sizes> parseSizes(const Fields &fields) {
  std::vector<int64_t> numbers;
  for (std::string_view field : fields)
    numbers.push_back(parseInteger(field).value_or(-1));
  if (numbers.size() != 3 || std::ranges::min(numbers) < 0)
    return std::nullopt;
  return Sizes{numbers[0], numbers[1], numbers[2]};
}

/// Moves to the next line that has fields.
bool Reader::advance() {
  while (lines.advance()) {
    splitFields(lines.get(), findSeparator(lines.get()), fields);
    if (!fields.empty())
      return true;
    splitFields(dropPercentSigns(lines.get()), kBlanks, fields);
    if (std::optional<Sizes> sizes = parseSizes(fields))
      commented = sizes;
  }
  return false;
}

void Reader::checkCount(size_t count, const char *what) const {
  if (fields.size() != count)
    lines.fail(quote(lines.get()), " has ", fields.size(),
               " values, but must have ", count, ": ", what);
}

Sizes Reader::readSizes(size_t count, const char *what) const {
  checkCount(count, what);
  auto read = [&](size_t at, const char *name) {
    return at < count ? readInteger(lines, fields[at], name, 0, INT64_MAX) : 0;
  };
  Sizes sizes = {read(0, "the number of rows"),
                 read(1, "the number of columns"),
                 read(2, "the number of entries")};
  if (banner.mirror && sizes.numRows != sizes.numColumns)
    lines.fail("the matrix is ", sizes.numRows, " by ", sizes.numColumns,
               ", but one with a symmetry must be square");
  return sizes;
}

MatrixFile Reader::readArray() {
  if (!advance())
    lines.fail("the file ends before the matrix's size");
  auto [numRows, numColumns, _] =
      readSizes(2, "the numbers of rows and columns");
  // With a symmetry only the lower triangle is listed.
  auto getFirstRow = [&](int64_t column) {
    return banner.mirror ? column + (banner.mirror < 0) : 0;
  };
  Numbers listed;
  for (int64_t column = 0; column < numColumns && numRows; ++column) {
    for (int64_t row = getFirstRow(column); row < numRows; ++row) {
      if (!advance())
        lines.fail("the file ends before element (", row + 1, ", ", column + 1,
                   ") of its ", numRows, " by ", numColumns);
      checkCount(1, "an element");
      appendNumber(lines, fields[0], "the element", listed);
    }
  }
  if (advance())
    lines.fail("there are more elements than those of ", numRows, " by ",
               numColumns);

  auto arrange = [&]<typename T>(const std::vector<T> &values) -> Numbers {
    std::vector<T> elements(numRows * numColumns);
    auto next = values.begin();
    for (int64_t column = 0; next != values.end(); ++column) {
      for (int64_t row = getFirstRow(column); row < numRows; ++row, ++next) {
        if (banner.mirror)
          elements[column * numColumns + row] = *next * banner.mirror;
        elements[row * numColumns + column] = *next;
      }
    }
    return elements;
  };
  return {numRows, numColumns, std::visit(arrange, listed)};
}

bool Reader::isEntryOf(const Sizes &sizes) const {
  auto isWithin = [](std::string_view field, int64_t most) {
    int64_t number = parseInteger(field).value_or(0);
    return number >= 1 && number <= most;
  };
  return fields.size() == size_t{2} + banner.hasValues &&
         (!banner.mirror || sizes.numRows == sizes.numColumns) &&
         isWithin(fields[0], sizes.numRows) &&
         isWithin(fields[1], sizes.numColumns);
}

void Reader::addEntry(const Sizes &sizes) {
  checkCount(2 + banner.hasValues, banner.hasValues
                                       ? "a row, a column and a value"
                                       : "a row and a column");
  int64_t dst = readInteger(lines, fields[0], "the row", 1, sizes.numRows) - 1;
  int64_t src =
      readInteger(lines, fields[1], "the column", 1, sizes.numColumns) - 1;
  graph.src.push_back(src);
  graph.dst.push_back(dst);
  std::string_view value = banner.hasValues ? fields[2] : "1";
  appendNumber(lines, value, "the weight", graph.weight);

  if (banner.mirror < 0 && src == dst && parseFloat(value) != 0)
    lines.fail("the diagonal holds ", quote(value),
               ", but that of a skew-symmetric matrix is 0");
  if (!banner.mirror || src == dst)
    return;
  graph.src.push_back(dst);
  graph.dst.push_back(src);
  std::visit(
      [&](auto &weight) { weight.push_back(weight.back() * banner.mirror); },
      graph.weight);
}

GraphFile Reader::readCoordinates() {
  if (!advance())
    lines.fail("the file ends before the matrix's size");
  // A line of three integers within a comment's sizes could be either. It is
  // the sizes if it repeats those, or if it counts the lines that follow.
  bool isEntry = commented && isEntryOf(*commented);
  if (std::optional<Sizes> own = parseSizes(fields); isEntry && own) {
    std::vector<std::string> next = lines.peek();
    splitFields(lines.get(), findSeparator(lines.get()), fields);
    auto count = std::ranges::count_if(next, [](const std::string &line) {
      return !line.starts_with('%') && !dropPercentSigns(line).empty();
    });
    isEntry = lines.hasPeekedAll() ? count == commented->numEntries &&
                                         count != own->numEntries + 1
                                   : own->numEntries != commented->numEntries;
  }
  Sizes sizes = isEntry
                    ? *commented
                    : readSizes(3, "the numbers of rows, columns and entries");
  int64_t numRead = 0;
  for (; std::exchange(isEntry, false) || advance(); ++numRead) {
    if (numRead == sizes.numEntries)
      lines.fail("there are more than the ", sizes.numEntries,
                 " entries that the file announces");
    addEntry(sizes);
  }
  if (numRead < sizes.numEntries)
    lines.fail("the file ends after ", numRead, " of its ", sizes.numEntries,
               " entries");
  graph.numDst = sizes.numRows;
  graph.numSrc = sizes.numColumns;
  return std::move(graph);
}

/// Each element that is not 0 is an edge.
static GraphFile toGraph(const MatrixFile &matrix) {
  GraphFile graph = {.numSrc = matrix.numColumns, .numDst = matrix.numRows};
  auto select = [&]<typename T>(const std::vector<T> &elements) -> Numbers {
    std::vector<T> weights;
    for (int64_t at = 0; at < std::ssize(elements); ++at) {
      if (elements[at] == 0)
        continue;
      graph.src.push_back(at % matrix.numColumns);
      graph.dst.push_back(at / matrix.numColumns);
      weights.push_back(elements[at]);
    }
    return weights;
  };
  graph.weight = std::visit(select, matrix.elements);
  return graph;
}

GraphFile io::readMatrixMarket(Lines &lines) {
  Reader reader(lines);
  return reader.isArray() ? toGraph(reader.readArray())
                          : reader.readCoordinates();
}

MatrixFile io::readMatrixMarketArray(Lines &lines) {
  Reader reader(lines);
  if (!reader.isArray())
    lines.fail("the matrix is sparse, so it is a graph; name its column, as "
               "file:src");
  return reader.readArray();
}
