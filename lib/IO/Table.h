//===- Table.h - Rows of cells, under titles and a header -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_TABLE_H
#define EDGEWISE_LIB_IO_TABLE_H

#include "Headings.h"

namespace edgewise::io {

using Cells = std::vector<std::string>;

/// A line above a table's rows.
struct Heading {
  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...message) const {
    failAt(number, quote(text), message...);
  }

  int64_t number = 0;
  std::string text;
  Cells cells;
  /// pandas heads its columns with their numbers, unless they have names.
  bool isNumbered = false;
};

/// What a table's reader knows of it beforehand.
struct TableHints {
  /// Says whether a line is surely the header.
  std::function<bool(const Fields &)> isHeader;
  /// The comment right above the first line, which may be the header.
  std::string comment = {};
};

/// Finds from a file's first lines where its rows begin, and what parts their
/// cells. Then walks those rows.
class Table {
public:
  /// `lines` must be at the first one that has a field.
  Table(Lines &lines, const TableHints &hints);

  /// Moves to the next row, or at first to the first.
  bool advance();
  const Fields &getRow() const { return row; }
  /// Returns a cell of the row. Those past its end are empty.
  std::string_view operator[](size_t column) const {
    return column < row.size() ? row[column] : std::string_view();
  }
  /// Returns the dictionary that NetworkX ends a line with, if the row has one.
  std::string_view getAttributes() const { return attributes; }

  /// Says that a row may begin with a name, which could pass for a comment.
  void expectNames();

  /// Fails unless the row has as many cells as the first. Of the columns that
  /// the header names, those past `numNeeded` may be missing.
  void checkWidth(size_t numNeeded) const;

  /// Returns the position of a column. Throws if there is no such column.
  size_t find(const Column &column) const;
  /// Returns the heading of a column, which may be empty.
  std::string_view getHeading(size_t column) const;
  /// Returns a column's heading or position, for a message.
  std::string describe(size_t column) const;

  // These look at the first rows.

  size_t getWidth() const { return sample.empty() ? 0 : sample[0].size(); }
  size_t getSampleSize() const { return sample.size(); }
  /// Returns whether there are no others.
  bool isSampleWhole() const { return lines.hasPeekedAll(); }
  const std::vector<Cells> &getSample() const { return sample; }
  size_t count(size_t column, bool (*test)(std::string_view)) const;
  /// Returns whether the first column counts the rows, from 0 or from 1.
  bool hasRowNumbers() const;

  /// Its number is 0 if there is none.
  Heading header;
  std::vector<Heading> titles;
  /// Whether it has only text, so that its first row may be a header after all.
  bool isAllText = false;
  /// The comment right above a table that has no header.
  Heading comment;
  /// The first line between its rows that has cells, all of them empty.
  std::optional<int64_t> emptyRow;

private:
  void split(std::string_view line, Fields &fields);
  void checkSkippedLine() const;
  bool lacksCorner(const TableHints &hints, std::string_view firstLine) const;
  void chooseSeparator(std::string_view header, std::string_view first);
  void adoptHeader(const TableHints &hints, bool isAbove,
                   std::string_view firstLine);

  Lines &lines;
  /// Without one, each line has its own.
  std::optional<char> separator;
  std::vector<Cells> sample;
  int64_t firstNumber = 0;
  bool hasBegun = false, hasNames = false;
  /// The first comment below the header that could as well be a row of names.
  Heading doubtful;
  Fields row;
  std::string_view attributes;
};

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_TABLE_H
