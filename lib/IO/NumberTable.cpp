//===- NumberTable.cpp - A table of features ------------------------------===//

#include "GraphFormats.h"
#include "Table.h"

#include <algorithm>
#include <span>

using namespace edgewise;
using namespace edgewise::io;

/// Returns whether the first column only tells the rows apart.
static bool hasRowLabels(const Table &table) {
  if (table.getWidth() < 2 || table.header.cells.size() != table.getWidth())
    return false;
  return table.getHeading(0).empty() ||
         (headsRowNumbers(table.getHeading(0)) && table.hasRowNumbers());
}

/// pandas heads its columns with their numbers, unless they have names.
static bool mayBeNumberedHeader(const Fields &row) {
  int64_t next = 0;
  std::span cells(row.begin() + row[0].empty(), row.end());
  return cells.size() > 1 && std::ranges::all_of(cells, [&](auto cell) {
           return cell == std::to_string(next++);
         });
}

MatrixFile io::readNumberTable(Lines &lines, const std::string &comment,
                               const std::optional<Column> &column) {
  const auto *name = column ? std::get_if<std::string>(&*column) : nullptr;
  Table table(lines, {[&](const Fields &cells) {
                        return name && hasHeading(cells, *name) &&
                               !std::ranges::all_of(cells, isNumber);
                      },
                      comment});
  const Heading &header = table.header;
  if (header.number && !name && std::ranges::any_of(header.cells, isNumber) &&
      (header.cells.size() == table.getWidth() || isNumber(header.cells[0])))
    header.fail(" is neither a header nor a row of numbers");

  MatrixFile matrix;
  bool hasRow = table.advance(), hasLabels = hasRowLabels(table);
  if (hasRow && !header.number && mayBeNumberedHeader(table.getRow())) {
    hasLabels = table[0].empty();
    // Beside floats or a corner, these are surely headings.
    if (hasLabels || table.count(0, [](std::string_view cell) {
          return !parseInteger(cell);
        }) + 1 == table.getSampleSize())
      hasRow = table.getSampleSize() == 1 || table.advance();
    else if (!column)
      matrix.note = concat("took line ", lines.getNumber(),
                           " for a row, although pandas writes such a header");
  }
  size_t begin = column ? table.find(*column) : hasLabels,
         end = column ? begin + 1 : table.getWidth();
  if (!column && hasLabels && !table.getHeading(0).empty())
    matrix.note =
        concat("left out ", table.describe(0), ", which counts the rows");
  matrix.numColumns = static_cast<int64_t>(end - begin);
  std::vector<std::string> names;
  for (size_t at = begin; at < end; ++at)
    names.push_back(table.describe(at));
  for (; hasRow; hasRow = table.advance(), ++matrix.numRows) {
    table.checkWidth(0);
    for (size_t at = begin; at < end; ++at)
      appendNumber(lines, table[at], names[at - begin].c_str(),
                   matrix.elements);
  }
  return matrix;
}
