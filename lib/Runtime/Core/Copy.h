//===- Copy.h - Copying slices ----------------------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_COPY_H
#define EDGEWISE_LIB_RUNTIME_CORE_COPY_H

#include <cstdint>
#include <span>

namespace edgewise::runtime {

/// A copy of an array between two layouts. Strides count elements.
struct StridedCopy {
  int64_t elementBytes;
  std::span<const int64_t> shape;
  const char *source;
  const int64_t *sourceStrides;
  char *target;
  const int64_t *targetStrides;
};

/// Makes a copy within host memory.
void copyStrided(const StridedCopy &copy);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_COPY_H
