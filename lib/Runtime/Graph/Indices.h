//===- Indices.h - The caller's index arrays --------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_GRAPH_INDICES_H
#define EDGEWISE_LIB_RUNTIME_GRAPH_INDICES_H

#include "edgewise/Runtime/ABI.h"

namespace edgewise::runtime {

/// Calls `body` with a pointer to the indices, in their own type.
template <typename Body>
decltype(auto) visit(const EwrtIndices &indices, Body &&body) {
  if (indices.elementBytes == sizeof(int32_t))
    return body(static_cast<const int32_t *>(indices.data));
  return body(static_cast<const int64_t *>(indices.data));
}

inline int64_t getIndex(const EwrtIndices &indices, int64_t position) {
  return visit(indices,
               [&](const auto *data) -> int64_t { return data[position]; });
}

/// Throws an error that names the first invalid index, if there is one.
void checkRange(const EwrtIndices &indices);

[[noreturn]] void throwOutOfRange(const EwrtIndices &indices, int64_t position,
                                  int64_t index);

/// Returns whether no index is less than the one before. They must be valid.
bool isAscending(const EwrtIndices &indices);

/// Returns the largest index, and at least -1.
int64_t findLargest(const EwrtIndices &indices);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_GRAPH_INDICES_H
