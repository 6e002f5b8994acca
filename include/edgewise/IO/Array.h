//===- Array.h - An array that the tools own --------------------*- C++ -*-===//

#ifndef EDGEWISE_IO_ARRAY_H
#define EDGEWISE_IO_ARRAY_H

#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/Shapes.h"

#include <utility>

namespace edgewise::io {

/// Owns a tensor in the runtime's memory.
class Array {
public:
  /// Takes over a result of the runtime.
  explicit Array(const EwTensor &tensor) : tensor(tensor) {}
  /// Allocates an uninitialised array.
  Array(EwDType dtype, std::span<const int64_t> shape);

  Array(Array &&other) noexcept : tensor(std::exchange(other.tensor, {})) {}
  Array &operator=(Array &&other) noexcept {
    std::swap(tensor, other.tensor);
    return *this;
  }
  ~Array() { ewTensorFree(&tensor); }

  const EwTensor &getTensor() const { return tensor; }
  EwDType getDType() const { return tensor.dtype; }
  std::span<const int64_t> getShape() const {
    return edgewise::getShape(tensor);
  }
  size_t getSize() const;
  /// Of an array of rank 1 or more.
  size_t getRowBytes() const;

  /// Returns the array at `place`: a copy, unless it is there.
  Array moveTo(EwPlace place) &&;

  template <typename T>
  std::span<T> getElements() const {
    return {static_cast<T *>(tensor.data),
            getSize() * ewDTypeGetSize(tensor.dtype) / sizeof(T)};
  }

private:
  EwTensor tensor = {};
};

} // namespace edgewise::io

#endif // EDGEWISE_IO_ARRAY_H
