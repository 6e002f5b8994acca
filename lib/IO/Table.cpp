//===- Table.cpp - Rows of cells, under titles and a header ---------------===//
//
// The rows begin under a line that is surely the header. Without one, they
// begin at the first line of numbers that mostly such lines follow, or else at
// the first that is as wide as most. The line above is then the header, and any
// before that are titles.
//
//===----------------------------------------------------------------------===//

#include "Table.h"
#include "TableStart.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <utility>

using namespace edgewise;
using namespace edgewise::io;

/// Takes a dictionary off the end of `line`.
static std::string_view takeAttributes(std::string_view &line) {
  size_t end = line.find_last_not_of(" \t");
  if (end == line.npos || line[end] != '}')
    return {};
  for (size_t at = 0; (at = line.find('{', at + 1)) != line.npos;)
    if (std::string_view(" \t,;").find(line[at - 1]) != line.npos)
      return std::exchange(line, line.substr(0, at - 1)).substr(at);
  return {};
}

void Table::split(std::string_view line, Fields &fields) {
  attributes = takeAttributes(line);
  splitFields(line, separator ? *separator : findSeparator(line), fields);
  if (separator != '\t')
    return;
  // Where blanks part the numbers, a comment may follow them.
  for (size_t column = 1; column < fields.size(); ++column) {
    std::string_view start =
        fields[column].substr(0, fields[column].find(" #"));
    if (fields[column].starts_with("# "))
      return fields.resize(column);
    if (start.size() < fields[column].size() && isNumber(start)) {
      fields[column] = start;
      return fields.resize(column + 1);
    }
  }
}

/// Between tabs a cell may be empty or hold spaces, unless they only align.
void Table::chooseSeparator(std::string_view top, std::string_view first) {
  Fields byTabs, byBlanks, headings;
  splitFields(first, '\t', byTabs);
  splitFields(first, findSeparator(first), byBlanks);
  splitFields(top, '\t', headings);
  char own = findSeparator(first);
  bool hasText = std::ranges::any_of(byBlanks, isText);
  bool hasTabs = byTabs.size() > 1 && (own == kBlanks || own == '\t');
  bool areAligned =
      top.find("\t\t") != top.npos ||
      (byTabs.size() > headings.size() && byBlanks.size() == headings.size());
  if (hasTabs && (headings.size() > 1 ? !areAligned : hasText))
    separator = '\t';
  else if (!hasText)
    return;
  else if (own == '\t')
    separator = kBlanks;
  // A name may begin with a number and a space.
  else if (char above = findSeparator(top);
           own == kBlanks && above != '\t' && first.find(above) != first.npos)
    separator = above;
  else
    separator = own;
}

Table::Table(Lines &lines, const TableHints &hints) : lines(lines) {
  std::vector<std::string> texts = lines.peek();
  std::vector<Line> filled;
  for (const std::string &text : texts) {
    Line line = {lines.getNumber() + (&text - texts.data()), text, {}};
    split(text, line.fields);
    takeAttributes(line.text);
    if (!line.fields.empty())
      filled.push_back(std::move(line));
  }
  firstNumber = lines.getNumber() + std::ssize(texts);
  if (filled.empty())
    lines.fail(quote(lines.get()), " is no row of a table");

  std::optional<size_t> numbers = findNumbers(filled);
  std::span top = std::span(filled).first(
      std::min(numbers.value_or(kMaxTitles + 1), filled.size()));
  auto sure = std::ranges::find_if(top, hints.isHeader, &Line::fields);
  size_t first = numbers ? *numbers : findUsualLine(filled);
  // Rows with text may come before the first of numbers, but a title may also
  // read like a header.
  if (sure != top.end() && (!numbers || sure + 1 == top.end() ||
                            std::ranges::any_of(sure[1].fields, isNumber)))
    first = sure - top.begin() + 1;
  bool isNumbered = hasNumberedHeader(filled);
  if (isNumbered)
    first = 1;
  for (const Line &line : std::span(filled).first(first))
    titles.push_back({line.number, std::string(line.text), {}});
  if (first < filled.size()) {
    firstNumber = filled[first].number;
    chooseSeparator(first ? filled[first - 1].text : hints.comment,
                    filled[first].text);
    if (!numbers && sure == top.end())
      separator = findUsualForm(filled).first;
  }
  for (const Line &line : std::span(filled).subspan(first))
    if (split(line.text, row); !row.empty())
      sample.emplace_back(row.begin(), row.end());
  for (Heading &title : titles) {
    char own = findSeparator(title.text);
    if (own == '\t' && title.text.find("\t\t") != title.text.npos)
      own = kBlanks;
    else if (title.text.starts_with('\t'))
      own = '\t';
    splitFields(title.text, separator.value_or(own), row);
    title.cells.assign(row.begin(), row.end());
  }
  adoptHeader(hints, numbers || isNumbered || sure != top.end(),
              first < filled.size() ? filled[first].text : "");
  header.isNumbered = isNumbered;
  if (!isAllText && header.number == firstNumber)
    firstNumber = filled[first + 1].number;
}

void Table::adoptHeader(const TableHints &hints, bool isAbove,
                        std::string_view firstLine) {
  if (isAbove && !titles.empty()) {
    header = std::move(titles.back());
    titles.pop_back();
  } else if (split(hints.comment, row); titles.empty() &&
                                        row.size() == getWidth() &&
                                        hints.isHeader(row)) {
    header = {lines.getNumber() - 1, hints.comment, {row.begin(), row.end()}};
  } else if (!isAbove && !sample.empty()) {
    // Only a header has text over a column of numbers, or an empty corner.
    const Cells &top = sample[0];
    bool isHeader =
        top[0].empty() && sample.size() > 1 && !sample[1][0].empty();
    for (size_t column = 0; column < top.size(); ++column)
      isHeader |= 2 * count(column, isNumber) >= sample.size();
    isHeader &= sample.size() > 1 && std::ranges::none_of(top, isNumber);
    isAllText = !isHeader && std::ranges::none_of(top, isNumber);
    if (isHeader) {
      header = {firstNumber, std::string(firstLine), top};
      sample.erase(sample.begin());
    }
  }
  if (!header.number && !hints.comment.empty()) {
    split(hints.comment, row);
    comment = {lines.getNumber() - 1, hints.comment, {row.begin(), row.end()}};
  }
  if (lacksCorner(hints, firstLine))
    header.cells.emplace(header.cells.begin());
}

/// R leaves out the heading of its row names, and between spaces the empty one
/// of pandas does not show.
bool Table::lacksCorner(const TableHints &hints,
                        std::string_view firstLine) const {
  if (header.cells.size() + 1 != getWidth() || sample.size() < 2)
    return false;
  std::set<std::optional<int64_t>> labels;
  for (const Cells &cells : sample)
    labels.insert(parseInteger(cells[0]));
  if (labels.size() < sample.size() || labels.contains(std::nullopt))
    return false;
  bool isSure = hints.isHeader({header.cells.begin(), header.cells.end()});
  if (size_t indent = header.text.find_first_not_of(' ');
      indent == 1 || (indent > 1 && isSure))
    return !firstLine.starts_with(' ') && findSeparator(firstLine) == kBlanks;
  bool isQuoted = header.text.starts_with('"');
  if (hasRowNumbers() && sample[0][0] == "1")
    return isQuoted || isSure;
  return isQuoted && firstLine.starts_with('"');
}

/// Returns whether `line`, a comment, could as well be a row of names, the
/// first of which is a hashtag or percent-encoded.
static bool mayBeRow(std::string line, char separator, size_t width) {
  auto is = [&](size_t at, int (*test)(int)) {
    return at < line.size() && test(static_cast<unsigned char>(line[at]));
  };
  if (!(line.starts_with('#') && is(1, std::isalpha)) &&
      !(line.starts_with('%') && is(1, std::isxdigit) && is(2, std::isxdigit)))
    return false;
  std::ranges::replace_if(
      line, [](char c) { return c == '#' || c == '%'; }, '_');
  Fields fields;
  splitFields(line, separator, fields);
  return fields.size() == width;
}

void Table::expectNames() {
  hasNames = true;
  checkSkippedLine();
}

void Table::checkSkippedLine() const {
  if (hasNames && doubtful.number)
    doubtful.fail(" may be a comment or a row; put a space after the ",
                  doubtful.text[0], " of a comment, and a name in quotes");
}

bool Table::advance() {
  std::optional<int64_t> empty;
  // The line at which the table was made may be its first row.
  for (bool isNew = !std::exchange(hasBegun, true); isNew || lines.advance();
       isNew = false) {
    std::string_view line = lines.get();
    if (lines.getNumber() <= header.number)
      continue;
    if (split(line, row); !row.empty()) {
      if (lines.getNumber() < firstNumber)
        continue;
      emptyRow = emptyRow ? emptyRow : empty;
      return true;
    }
    if (!empty && line.find_first_of(",;\"") == 0 &&
        lines.getNumber() > firstNumber)
      empty = lines.getNumber();
    if (!doubtful.number &&
        mayBeRow(std::string(line), separator.value_or(kBlanks), getWidth()))
      doubtful = {lines.getNumber(), std::string(line), {}};
    checkSkippedLine();
  }
  split({}, row);
  return false;
}

void Table::checkWidth(size_t numNeeded) const {
  if (row.size() != getWidth() &&
      (row.size() < numNeeded || row.size() > header.cells.size()))
    lines.fail(quote(lines.get()), " has ", row.size(),
               " columns, but the first row has ", getWidth());
}

size_t Table::find(const Column &column) const {
  size_t width = std::max(getWidth(), header.cells.size());
  const auto *name = std::get_if<std::string>(&column);
  if (!name) {
    if (size_t position = std::get<size_t>(column); position < width || !width)
      return position;
    throw Error(EW_INVALID_ARGUMENT, "there is no column ",
                std::get<size_t>(column), ", only ", width, ", counted from 0");
  }
  const Cells &cells = header.cells;
  bool isExact = std::ranges::count(cells, *name);
  auto matches = [&](const std::string &cell) {
    return isExact ? cell == *name : toLower(cell) == toLower(*name);
  };
  if (auto count = std::ranges::count_if(cells, matches); count != 1) {
    std::string known;
    for (const std::string &cell :
         std::span(cells).first(std::min<size_t>(cells.size(), kMaxTitles)))
      known += concat(known.empty() ? "" : ", ", quote(cell));
    throw Error(EW_INVALID_ARGUMENT,
                count ? "several columns are" : "no column is", " headed ",
                quote(*name),
                known.empty() ? ", as there is no header" : " among " + known,
                "; a position from 0 names one too");
  }
  return std::ranges::find_if(cells, matches) - cells.begin();
}

std::string_view Table::getHeading(size_t column) const {
  return column < header.cells.size() ? std::string_view(header.cells[column])
                                      : std::string_view();
}

std::string Table::describe(size_t column) const {
  // A header that is too short may be a title.
  bool isHeaded = !getHeading(column).empty() && !header.isNumbered &&
                  header.cells.size() >= getWidth();
  return isHeaded ? quote(getHeading(column)) : concat("column ", column);
}

size_t Table::count(size_t column, bool (*test)(std::string_view)) const {
  return std::ranges::count_if(sample, [&](const Cells &cells) {
    return column < cells.size() && test(cells[column]);
  });
}

bool Table::hasRowNumbers() const {
  int64_t next = sample.empty() ? 0 : parseInteger(sample[0][0]) == 1;
  return std::ranges::all_of(sample, [&](const Cells &cells) {
    return parseInteger(cells[0]) == next++;
  });
}
