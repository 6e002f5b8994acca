//===- Fields.h - The cells of a line, and the numbers in them --*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_FIELDS_H
#define EDGEWISE_LIB_IO_FIELDS_H

#include "Lines.h"

#include "edgewise/IO/GraphFile.h"

#include <optional>

namespace edgewise::io {

using Cells = std::vector<std::string_view>;

/// Stands for any run of spaces and tabs.
constexpr char kBlanks = ' ';

/// Returns what follows the first cell: a comma, a semicolon or `kBlanks`.
char findSeparator(std::string_view line);

/// Leaves out quotes, the blanks around each cell, empty cells at the end, and
/// a comment, which starts with `#` or `%`.
void splitCells(std::string_view line, char separator, Cells &cells);

/// Returns `text` for a message: in quotes, short and printable.
std::string quote(std::string_view text);

std::string toLower(std::string_view text);

/// Takes a decimal comma too, unless it could be grouping thousands.
std::optional<double> parseFloat(std::string_view cell);

/// Fails, naming `what`, unless `cell` is an integer in the closed range. It
/// may be written as a float, as `numpy.savetxt` does.
int64_t readInteger(const Lines &lines, std::string_view cell, const char *what,
                    int64_t lowest, int64_t highest);

void appendWeight(const Lines &lines, std::string_view cell, GraphFile &graph);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_FIELDS_H
