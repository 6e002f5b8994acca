//===- SharedGraphs.h - Graphs that several bindings use --------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_SHAREDGRAPHS_H
#define EDGEWISE_LIB_RUNTIME_SHAREDGRAPHS_H

#include "Graph.h"

namespace edgewise::runtime {

/// Lets other bindings find `graph` for as long as some binding keeps it.
void offerGraph(const std::shared_ptr<Graph> &graph);

/// Returns an offered graph with these ends that has passed its check, or null.
/// One that has not could fail with the location of another function's op.
std::shared_ptr<Graph> findOfferedGraph(const EwrtIndices &sources,
                                        const EwrtIndices &destinations);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_SHAREDGRAPHS_H
