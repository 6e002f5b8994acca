//===- GraphCache.h - Graphs that outlive a call ----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_GRAPHCACHE_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_GRAPHCACHE_H

#include "Graph.h"

namespace edgewise::runtime {

struct StaticCache;

/// Returns the graph of static indices for `slot`. It may be that of another
/// slot or, if the cache shares its graphs, of another binding.
std::shared_ptr<Graph> getKeptGraph(Call &call, StaticCache &cache,
                                    int64_t slot, const char *where,
                                    const EwrtIndices &sources,
                                    const EwrtIndices &destinations);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_GRAPHCACHE_H
