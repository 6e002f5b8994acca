//===- Literal.h - Arrays typed on the command line -------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_LITERAL_H
#define EDGEWISE_LIB_IO_LITERAL_H

#include "edgewise/IO/Array.h"

#include <string_view>

namespace edgewise::io {

/// Returns whether `text` is meant as a literal rather than as a path.
bool isLiteral(std::string_view text);

/// Parses a number, `true`, `false` or nested lists of them, as the type of
/// `parameter`. An empty list stands for any shape that starts with 0.
Array parseLiteral(std::string_view text, const EwParameter &parameter);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_LITERAL_H
