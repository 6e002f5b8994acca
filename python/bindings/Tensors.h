//===- Tensors.h - Tensors on their way from and to Python ------*- C++ -*-===//

#ifndef EDGEWISE_PYTHON_BINDINGS_TENSORS_H
#define EDGEWISE_PYTHON_BINDINGS_TENSORS_H

#include "Bindings.h"

#include <nanobind/ndarray.h>

#include <deque>
#include <optional>
#include <vector>

namespace edgewise::python {

/// Views Python objects as tensors, without copying, and keeps them alive.
class Operands {
public:
  /// Adds an `Array`, a buffer, or a capsule or object of DLPack.
  void addTensor(nb::handle object);
  /// Like that, but also takes a number for a scalar, and a tuple for a tensor
  /// of that shape whose elements are not read.
  void add(nb::handle object, const EwParameter &parameter);

  const EwTensor *data() const { return tensors.data(); }
  size_t size() const { return tensors.size(); }

private:
  std::vector<EwTensor> tensors;
  std::vector<nb::ndarray<nb::ro>> views;
  std::vector<nb::object> arrays;
  std::deque<int64_t> scalars;
};

/// A tensor that the runtime has allocated.
class Array {
public:
  explicit Array(const EwTensor &tensor) : tensor(tensor) {}
  Array(Array &&other) noexcept : tensor(std::exchange(other.tensor, {})) {}
  ~Array() { ewTensorFree(&tensor); }

  const EwTensor &get() const { return tensor; }

private:
  EwTensor tensor;
};

/// What Python gets a result as.
enum class Form { NumPy, Capsule, Array };

nb::object release(Array array, Form form);

/// A GPU's index and the caller's `CUstream` on it.
using Stream = std::optional<std::pair<int32_t, uintptr_t>>;

/// Runs `body` without the GIL, with its GPU work queued on `stream`.
template <typename Body>
void runOn(const Stream &stream, Body body) {
  checkWithoutGIL([&] {
    if (!stream)
      return body();
    EwPlace place = toPlace(stream->first);
    auto *handle = reinterpret_cast<void *>(stream->second);
    EwStatus status = ewSetStream(place, &handle);
    if (status == EW_OK) {
      status = body();
      ewSetStream(place, nullptr);
    }
    return status;
  });
}

} // namespace edgewise::python

#endif // EDGEWISE_PYTHON_BINDINGS_TENSORS_H
