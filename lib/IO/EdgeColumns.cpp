//===- EdgeColumns.cpp - Which columns of a table make its edges ----------===//

#include "EdgeColumns.h"

#include <algorithm>
#include <cmath>
#include <span>

using namespace edgewise;
using namespace edgewise::io;

constexpr std::string_view kSourceNames[] = {"src", "source", "from", "start",
                                             "origin"};
constexpr std::string_view kDestinationNames[] = {
    "dst", "dest", "destination", "target", "to", "end"};
constexpr std::string_view kWeightNames[] = {"w", "weight", "weights",
                                             "edgeweight", "value"};

/// Finds a column such as `Source`, `source_id` or `FromNodeId`. Of two, as in
/// `start,end,source,target`, the one with the earlier name wins.
template <typename Header>
static std::optional<size_t>
findColumn(const Header &header, std::span<const std::string_view> names) {
  std::optional<size_t> best;
  auto bestName = names.end();
  for (size_t column = 0; column < header.size(); ++column) {
    std::string name = normalize(header[column]);
    for (std::string_view suffix : {"id", "index", "name", "node"})
      if (name.ends_with(suffix))
        name.resize(name.size() - suffix.size());
    if (auto found = std::ranges::find(names, name); found < bestName) {
      best = column;
      bestName = found;
    }
  }
  return best;
}

bool io::headsEdges(const Fields &cells, const GraphOptions &options) {
  if (options.ends)
    for (const Column &end : *options.ends)
      if (const auto *name = std::get_if<std::string>(&end))
        return hasHeading(cells, *name) && cells.size() > 1;
  return findColumn(cells, kSourceNames) &&
         findColumn(cells, kDestinationNames);
}

static bool isFraction(std::string_view field) {
  std::optional<double> value = parseFloat(field);
  return value && std::trunc(*value) != *value;
}

static bool isWhole(std::string_view field) {
  return isNumber(field) && !isFraction(field);
}

static bool isInteger(std::string_view field) {
  return parseInteger(field).has_value();
}

static bool isEmpty(std::string_view field) { return field.empty(); }

namespace {
/// Guesses the ends of a table whose header, if any, does not name them.
class EndFinder {
public:
  EndFinder(const Table &table, const GraphOptions &options)
      : table(table), options(options) {}

  EdgeColumns find() const {
    refuseMatrices();
    size_t first = findFirst();
    // A knowledge graph has triples.
    bool isTriple = first + 2 < table.getWidth() && isHeaded() &&
                    headsRelation(table.getHeading(first + 1));
    return {first, first + 1 + isTriple};
  }

private:
  bool isHeaded() const {
    return table.header.cells.size() == table.getWidth();
  }

  size_t findFirst() const {
    size_t first = 0;
    while (first + 1 < table.getWidth() && isMostly(first, isEmpty))
      ++first;
    if (table.getWidth() < first + 3)
      return first;
    if (first == 0 && hasRowLabels())
      return skipOtherHeadings(1);
    if (size_t next = skipOtherHeadings(first);
        next > first && !headsOldIndex(table.getHeading(first)))
      return next;
    if (!isMostly(first, isText))
      return first;
    if (arePairedIntegers(first + 1))
      return first + 1;
    if (isMostly(first + 1, isText) && isMostly(first + 2, isText))
      refuse("any two of its first three columns could be the ends");
    return first;
  }

  /// Returns the first column from `column` on that is no time and no index.
  size_t skipOtherHeadings(size_t column) const {
    while (isHeaded() && column + 2 < table.getWidth() &&
           (headsTime(table.getHeading(column)) ||
            headsOldIndex(table.getHeading(column))))
      ++column;
    return column;
  }

  /// Any table of integers would pass for edges with further columns.
  void refuseMatrices() const {
    const std::vector<Cells> &rows = table.getSample();
    size_t width = table.getWidth();
    auto areAll = [&](auto test) {
      return std::ranges::all_of(rows, [&](const Cells &row) {
        return std::ranges::all_of(row, test);
      });
    };
    constexpr size_t kUsualWidth = 4;
    bool isBare = !table.header.number || table.header.isNumbered;
    if (isBare && rows.size() == 2 && width > kUsualWidth && areAll(isWhole))
      refuse("its two rows may be a [2, E] array; transpose that, or save it "
             "as .npy",
             "if they are edges, ");
    bool isSquare =
        table.isSampleWhole() ? rows.size() == width : rows.size() < width;
    auto isBit = [](std::string_view cell) {
      return parseFloat(cell) == 0 || parseFloat(cell) == 1;
    };
    // Labels are the same along both axes.
    bool isLabelled =
        isHeaded() && rows.size() > 2 && rows.size() < width &&
        std::ranges::equal(
            rows, std::span(table.header.cells).subspan(1, rows.size()), {},
            [](const Cells &row) { return row[0]; });
    if (isLabelled ||
        (isBare && isSquare &&
         (width > kUsualWidth ? areAll(isNumber)
                              : width == kUsualWidth && areAll(isBit))))
      refuse(
          "it may be a dense adjacency matrix; save that with scipy.io.mmwrite",
          "if its rows are edges, ");
  }

  bool isMostly(size_t column, bool (*test)(std::string_view)) const {
    return 2 * table.count(column, test) > table.getSampleSize();
  }
  bool arePairedIntegers(size_t column) const {
    return isMostly(column, isInteger) && isMostly(column + 1, isInteger);
  }

  /// Returns whether the first column only tells the rows apart.
  bool hasRowLabels() const {
    if (isHeaded() && table.getHeading(0).empty())
      return true;
    bool isWeightThird = findColumn(table.header.cells, kWeightNames) == 2 ||
                         headsTime(table.getHeading(2)) ||
                         table.count(2, isFraction) > 0;
    if (isMostly(1, isText) && isMostly(2, isText) && isMostly(0, isInteger))
      return true;
    if (isWeightThird || headsRelation(table.getHeading(1)) ||
        !arePairedIntegers(1))
      return false;
    bool isNamedSo = isHeaded() && headsRowNumbers(table.getHeading(0));
    // As in `id,friend_id`, the first may be an end all the same.
    bool isPaired = normalize(table.getHeading(1)).ends_with("id") &&
                    !normalize(table.getHeading(2)).ends_with("id");
    if (isNamedSo && !isPaired && table.hasRowNumbers())
      return true;
    // A tree or a path has such sources too.
    if (isNamedSo || (table.hasRowNumbers() &&
                      table.getSampleSize() > (isHeaded() ? 1 : 2) &&
                      (isHeaded() || table.getWidth() > 3)))
      refuse(
          concat(table.describe(0), " may number the rows, or be the source"));
    return false;
  }

  [[noreturn]] void refuse(const std::string &reason,
                           const char *otherwise = "") const {
    throw Error(EW_INVALID_ARGUMENT, reason, "; ", otherwise,
                "name the ends with ", options.endsOption);
  }

  const Table &table;
  const GraphOptions &options;
};
} // namespace

/// Returns the first column after the ends that is no time and has a number.
static std::optional<size_t> guessWeight(const Table &table,
                                         const EdgeColumns &columns) {
  size_t next = std::max(columns.src, columns.dst) + 1;
  if (table.header.cells.size() < table.getWidth())
    return next < table.getWidth() ? std::optional(next) : std::nullopt;
  while (next < table.header.cells.size() && headsTime(table.getHeading(next)))
    ++next;
  return table.count(next, isNumber) ? std::optional(next) : std::nullopt;
}

static void checkHeader(const Table &table, bool isNamed) {
  const Heading &header = table.header;
  // A damaged first edge must not pass for a header.
  if (!isNamed && !header.isNumbered &&
      header.cells.size() == table.getWidth() &&
      std::ranges::any_of(header.cells, isNumber) && !header.cells[0].empty())
    header.fail(" is neither a header nor an edge, whose ids must be integers");
  if (isNamed && header.cells.size() < table.getWidth())
    header.fail(" names ", header.cells.size(),
                " columns, but the first edge has ", table.getWidth());
}

EdgeColumns io::chooseColumns(const Table &table, const GraphOptions &options) {
  const Cells &header = table.header.cells;
  std::optional<size_t> src = findColumn(header, kSourceNames),
                        dst = findColumn(header, kDestinationNames);
  bool isNamed = src && dst;
  checkHeader(table,
              isNamed || (options.ends &&
                          headsEdges({header.begin(), header.end()}, options)));
  EdgeColumns columns;
  if (options.ends)
    columns = {table.find((*options.ends)[0]), table.find((*options.ends)[1])};
  else if (isNamed)
    columns = {*src, *dst};
  else
    columns = EndFinder(table, options).find();
  if (columns.src == columns.dst)
    throw Error(EW_INVALID_ARGUMENT, table.describe(columns.src),
                " cannot be both ends");

  std::optional<size_t> named = findColumn(header, kWeightNames);
  if (named == columns.src || named == columns.dst)
    named.reset();
  if (options.readsWeight)
    columns.weight = options.weight ? table.find(*options.weight)
                     : named        ? named
                                    : guessWeight(table, columns);

  // Two or three columns without a header are the usual form.
  bool isPlain = !table.header.number && table.getWidth() <= 3 && !columns.src;
  if (isPlain || table.getSampleSize() == 0)
    return columns;
  if (!options.ends && !isNamed)
    columns.note =
        concat("took ", table.describe(columns.src), " for the sources and ",
               table.describe(columns.dst), " for the destinations (",
               options.endsOption, " can name others)");
  if (columns.weight && !options.weight && !named)
    columns.note +=
        concat(columns.note.empty() ? "took " : ", and ",
               table.describe(*columns.weight), " for the weights (",
               options.weightOption, " can name another)");
  return columns;
}
