//===- EdgeFilter.h - Finding the edges into a range of rows ----*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_EDGEFILTER_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_EDGEFILTER_H

#include "edgewise/Runtime/ABI.h"

namespace edgewise::runtime {

struct Range {
  int64_t begin, end;
};

/// Lists those of `edges` whose destinations are in `rows`, and returns their
/// number. `ids` must have room for all of `edges`. Prefetches both ends of as
/// many edges again.
int64_t filterEdgesByDestination(const EwrtIndices &sources,
                                 const EwrtIndices &destinations, Range edges,
                                 Range rows, uint32_t *ids);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_EDGEFILTER_H
