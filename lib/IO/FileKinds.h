//===- FileKinds.h - Files that are taken for graph files -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_FILEKINDS_H
#define EDGEWISE_LIB_IO_FILEKINDS_H

#include <span>
#include <string>
#include <string_view>

namespace edgewise::io {

/// Throws, with the way out, if a file that begins with `start` is an archive,
/// a workbook, or a graph in a format that is not read.
void refuseOtherKinds(std::string_view start);

/// Likewise if `lines` begin a METIS file, or are one if they are `isWhole`.
void refuseMETIS(std::span<const std::string> lines, bool isWhole);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_FILEKINDS_H
