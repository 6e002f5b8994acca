//===- EdgeColumns.h - Which columns of a table make its edges --*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_EDGECOLUMNS_H
#define EDGEWISE_LIB_IO_EDGECOLUMNS_H

#include "Table.h"

namespace edgewise::io {

struct EdgeColumns {
  size_t src = 0, dst = 1;
  std::optional<size_t> weight = {};
  /// Says what is a guess.
  std::string note = {};
};

/// Returns whether `cells` name the columns that `options` do, or else both
/// ends.
bool headsEdges(const Fields &cells, const GraphOptions &options);

/// Throws if a wrong guess could give another graph.
EdgeColumns chooseColumns(const Table &table, const GraphOptions &options);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_EDGECOLUMNS_H
