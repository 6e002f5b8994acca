//===- Copy.h - Copying slices ----------------------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_COPY_H
#define EDGEWISE_LIB_RUNTIME_COPY_H

#include <cstdint>
#include <span>

namespace edgewise::runtime {

/// Copies an array of `shape` between two layouts. Strides count elements.
void copyStrided(int64_t elementBytes, std::span<const int64_t> shape,
                 const char *source, const int64_t *sourceStrides, char *target,
                 const int64_t *targetStrides);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_COPY_H
