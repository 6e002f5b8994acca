//===- GraphArrays.h - Graphs in the files of NumPy and SciPy ---*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_GRAPHARRAYS_H
#define EDGEWISE_LIB_IO_GRAPHARRAYS_H

#include "Npy.h"

namespace edgewise::io {

/// Reads an array of the shape `[2, E]`.
GraphFile readEdgeIndex(const ByteSource &source);

/// Reads an archive of `scipy.sparse.save_npz`, in which entry (i, j) is the
/// edge j → i, or else one with such an array.
GraphFile readGraphArchive(const std::string &path);

/// Returns whether an archive with these members is one for `readGraphArchive`.
bool holdsGraph(const std::vector<std::string> &keys);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_GRAPHARRAYS_H
