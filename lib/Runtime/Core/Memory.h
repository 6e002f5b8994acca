//===- Memory.h - Host memory -----------------------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_MEMORY_H
#define EDGEWISE_LIB_RUNTIME_CORE_MEMORY_H

#include "edgewise/Runtime/ABI.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace edgewise::runtime {

constexpr size_t kCacheLineBytes = 64;

/// Returns the size of an array. Throws if an extent is negative or the size
/// does not fit an `int64_t`.
size_t getArrayBytes(std::span<const int64_t> shape, size_t elementBytes);

/// Returns the size of a tensor's data. Throws if it describes no array.
size_t getTensorBytes(const EwTensor &tensor);
size_t getRowBytes(const EwTensor &tensor);

/// Views an array on the host as a tensor.
EwTensor getTensor(const EwrtArray &array, EwDType dtype);

/// Returns uninitialised memory that starts a cache line, never null. Throws
/// rather than hold more than the machine has: Linux may grant such a request,
/// and kill the process when the pages are touched.
void *allocate(size_t bytes);

/// Frees what `allocate` returned. Null is ignored.
void deallocate(void *data);

/// Makes `deallocate` keep the memory that holds `blocks`, since something else
/// may still write to it. A process can do this once.
void quarantine(std::span<const std::span<char>> blocks);

struct Deallocator {
  void operator()(void *data) const { deallocate(data); }
};

/// An owned array from `allocate`.
template <typename T>
using Buffer = std::unique_ptr<T[], Deallocator>;

template <typename T>
Buffer<T> allocateBuffer(size_t size) {
  return Buffer<T>(static_cast<T *>(allocate(size * sizeof(T))));
}

inline int64_t divideCeil(int64_t size, int64_t step) {
  return size / step + (size % step != 0);
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_MEMORY_H
