//===- GraphFormats.h - The readers behind `readGraphFile` ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_GRAPHFORMATS_H
#define EDGEWISE_LIB_IO_GRAPHFORMATS_H

#include "Lines.h"

#include "edgewise/IO/GraphFile.h"

namespace edgewise::io {

bool isMatrixMarketBanner(std::string_view line);

// These start at the banner.

GraphFile readMatrixMarket(Lines &lines);
MatrixFile readMatrixMarketArray(Lines &lines);

// These start at the first line with a field, which follows `comment`.

GraphFile readEdgeList(Lines &lines, const std::string &comment,
                       const GraphOptions &options);
MatrixFile readNumberTable(Lines &lines, const std::string &comment,
                           const std::optional<Column> &column);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_GRAPHFORMATS_H
