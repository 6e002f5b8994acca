//===- GraphFormats.h - The readers behind `readGraphFile` ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_GRAPHFORMATS_H
#define EDGEWISE_LIB_IO_GRAPHFORMATS_H

#include "Lines.h"

#include "edgewise/IO/GraphFile.h"

namespace edgewise::io {

bool isMatrixMarketBanner(std::string_view line);

/// Starts at the banner.
GraphFile readMatrixMarket(Lines &lines);

/// Starts at the current line.
GraphFile readEdgeList(Lines &lines);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_GRAPHFORMATS_H
