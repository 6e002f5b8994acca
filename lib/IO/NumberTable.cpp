//===- NumberTable.cpp - A table of features ------------------------------===//

#include "GraphFormats.h"
#include "Table.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::io;

/// Returns how many of the first columns only tell the rows apart.
static size_t countLabels(const Table &table) {
  if (table.getWidth() < 2 || table.header.cells.size() != table.getWidth())
    return 0;
  std::string name = normalize(table.getHeading(0));
  bool isNamedSo = headsRowNumbers(name) || name == "node" || name == "nodeid";
  if (!table.getHeading(0).empty() && !(isNamedSo && table.hasRowNumbers()))
    return 0;
  size_t count = 1;
  while (count + 1 < table.getWidth() && headsOldIndex(table.getHeading(count)))
    ++count;
  return count;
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
  if (header.number && !header.isNumbered && !name &&
      std::ranges::any_of(header.cells, isNumber) &&
      (header.cells.size() == table.getWidth() || isNumber(header.cells[0])))
    header.fail(" is neither a header nor a row of numbers");

  MatrixFile matrix;
  auto addNote = [&](const auto &...parts) {
    matrix.note += concat(matrix.note.empty() ? "" : "; ", parts...);
  };
  bool hasRow = table.advance();
  size_t begin = column ? table.find(*column) : countLabels(table),
         end = column ? begin + 1 : table.getWidth();
  if (!column && hasRow && !header.number && areColumnNumbers(table.getRow()))
    addNote("took line ", lines.getNumber(),
            " for a row, although pandas writes such a header");
  for (size_t at = 0; !column && at < begin; ++at)
    if (!table.getHeading(at).empty())
      addNote("left out ", table.describe(at), ", which counts the rows");
  matrix.numColumns = static_cast<int64_t>(end - begin);
  std::vector<std::string> names;
  for (size_t at = begin; at < end; ++at)
    names.push_back(table.describe(at));
  for (; hasRow; hasRow = table.advance(), ++matrix.numRows) {
    table.checkWidth(0);
    if (!column && table.getRow().size() > end)
      lines.fail(table.describe(end),
                 " has a value here, but is empty in the first row");
    for (size_t at = begin; at < end; ++at)
      appendNumber(lines, table[at], names[at - begin].c_str(),
                   matrix.elements);
  }
  if (!column && header.cells.size() > end &&
      findSeparator(header.text) != kBlanks)
    addNote("left out ", table.describe(end), ", which is empty");
  if (table.emptyRow)
    addNote("took line ", *table.emptyRow,
            ", whose cells are empty, for no row");
  return matrix;
}
