//===- TableStart.cpp - Where the rows of a table begin -------------------===//

#include "TableStart.h"
#include "Headings.h"

#include <map>

using namespace edgewise;
using namespace edgewise::io;

std::optional<size_t> io::findNumbers(std::span<const Line> lines) {
  for (size_t numTexts : {0, 1}) {
    auto fits = [&](const Line &line) {
      return line.hasNumbersAfter(numTexts);
    };
    std::span rest(std::ranges::find_if(lines, fits), lines.end());
    if (size_t first = lines.size() - rest.size();
        first <= kMaxTitles && !rest.empty() &&
        2 * std::ranges::count_if(rest, fits) >= std::ssize(rest))
      return first;
  }
  return std::nullopt;
}

bool io::hasNumberedHeader(std::span<const Line> lines) {
  std::span cells(lines[0].fields);
  std::span rows = lines.subspan(1);
  cells = cells.subspan(cells[0].empty());
  if (rows.empty() || rows[0].hasCorner() || !areColumnNumbers(cells))
    return false;
  if (rows[0].fields.size() != cells.size())
    return lines[0].hasCorner();
  return std::ranges::none_of(rows, [](const Line &row) {
    return parseInteger(row.fields[0]).has_value();
  });
}

std::pair<char, size_t> io::findUsualForm(std::span<const Line> lines) {
  std::map<std::pair<char, size_t>, size_t> counts;
  std::pair<char, size_t> usual;
  for (const Line &line : lines) {
    std::pair form(findSeparator(line.text), line.fields.size());
    if (size_t count = ++counts[form]; count >= counts[usual])
      usual = form;
  }
  return usual;
}

size_t io::findUsualLine(std::span<const Line> lines) {
  auto [separator, width] = findUsualForm(lines);
  Fields fields;
  for (size_t at = 0; at < std::min(lines.size(), kMaxTitles + 1); ++at) {
    splitFields(lines[at].text, separator, fields);
    if (fields.size() == width || (separator != kBlanks && fields.size() > 1 &&
                                   std::ranges::any_of(fields, isNumber)))
      return at;
  }
  return 0;
}
