//===- TableStart.h - Where the rows of a table begin -----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_TABLESTART_H
#define EDGEWISE_LIB_IO_TABLESTART_H

#include "Fields.h"

#include <algorithm>
#include <span>

namespace edgewise::io {

constexpr size_t kMaxTitles = 20;

/// One of the first lines of a file.
struct Line {
  int64_t number;
  std::string_view text;
  /// Those of the line's own separator.
  Fields fields;

  /// Returns whether its cells begin with `numTexts` of text, and then numbers.
  bool hasNumbersAfter(size_t numTexts) const {
    std::span cells(std::ranges::find_if_not(fields, &std::string_view::empty),
                    fields.end());
    // A damaged row should be reported as one.
    if (numTexts == 0)
      return isNumber(cells[0]) && (cells.size() < 2 || !isText(cells[1]));
    return cells.size() >= 3 && isText(cells[0]) && isNumber(cells[1]) &&
           isNumber(cells[2]);
  }

  /// Returns whether it begins with a separator, as a header does over an
  /// index.
  bool hasCorner() const { return text.find_first_of(",;\t ") == 0; }
};

/// Returns the first of `lines` that begins a table of numbers, if any does.
std::optional<size_t> findNumbers(std::span<const Line> lines);

/// Returns whether the first line is 0, 1, 2 and so on, and surely no row: it
/// has a corner, or stands over a column without integers.
bool hasNumberedHeader(std::span<const Line> lines);

/// Returns the separator and the width that most of `lines` have.
std::pair<char, size_t> findUsualForm(std::span<const Line> lines);

/// Returns the first of `lines` that is no title: one that has the usual width
/// or, unless blanks part the cells, a number among several.
size_t findUsualLine(std::span<const Line> lines);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_TABLESTART_H
