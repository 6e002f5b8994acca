//===- Headings.h - What a column's heading says ----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_HEADINGS_H
#define EDGEWISE_LIB_IO_HEADINGS_H

#include "Fields.h"

#include <span>

namespace edgewise::io {

/// Returns a heading in lower case, without blanks, hyphens and underscores.
std::string normalize(std::string_view heading);

/// Returns whether a heading is one that row numbers get.
bool headsRowNumbers(std::string_view heading);

/// Returns whether a heading is what pandas makes of an index that it reads
/// back.
bool headsOldIndex(std::string_view heading);

/// Returns whether `cells` are 0, 1, 2 and so on.
bool areColumnNumbers(std::span<const std::string_view> cells);

/// Returns whether `cells` has the heading `name`.
bool hasHeading(const Fields &cells, std::string_view name);

bool headsTime(std::string_view heading);

/// Returns whether a heading is that of the middle of a triple.
bool headsRelation(std::string_view heading);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_HEADINGS_H
