//===- Fields.h - The fields of a line, and their numbers -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_FIELDS_H
#define EDGEWISE_LIB_IO_FIELDS_H

#include "Lines.h"

#include "edgewise/IO/GraphFile.h"

#include <optional>

namespace edgewise::io {

using Fields = std::vector<std::string_view>;

/// Stands for any run of spaces and tabs.
constexpr char kBlanks = ' ';

/// Returns a comma, a semicolon, `kBlanks`, or a tab if the line has text.
char findSeparator(std::string_view line);

/// Leaves out quotes, the blanks around each field, empty fields at the end,
/// and a comment, which starts with `#` or `%`.
void splitFields(std::string_view line, char separator, Fields &fields);

/// Returns `text` for a message: in quotes, short and printable.
std::string quote(std::string_view text);

std::string toLower(std::string_view text);

std::optional<int64_t> parseInteger(std::string_view field);

/// Takes a decimal comma too, unless it could be grouping thousands.
std::optional<double> parseFloat(std::string_view field);

/// Fails, naming `what`, unless `field` is an integer in the closed range. It
/// may be written as a float, as `numpy.savetxt` does.
int64_t readInteger(const Lines &lines, std::string_view field,
                    const char *what, int64_t lowest, int64_t highest);

inline bool isNumber(std::string_view field) {
  return parseFloat(field).has_value();
}
inline bool isText(std::string_view field) {
  return !field.empty() && !isNumber(field);
}
/// Returns whether a spreadsheet writes this for a bad value.
bool isFault(std::string_view field);

/// Fails, naming `what`, unless `field` is a number.
void appendNumber(const Lines &lines, std::string_view field, const char *what,
                  Numbers &numbers);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_FIELDS_H
