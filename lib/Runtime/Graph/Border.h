//===- Border.h - The rows that need other ranks ----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_BORDER_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_BORDER_H

#include "SortEdges.h"

namespace edgewise::runtime {

/// The rows of a grouping that are long, or have a source outside a range.
struct Border {
  Border(const Grouping &grouping, int64_t firstOwn, int64_t numOwn);

  int64_t firstOwn, numOwn;
  /// Those into all other rows.
  int64_t numInnerEdges = 0;
  /// For each row, whether it is one of them.
  std::vector<char> marks;
  /// Their sources within the range, ascending.
  std::vector<uint32_t> ownSources;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_BORDER_H
