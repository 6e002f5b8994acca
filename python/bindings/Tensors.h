//===- Tensors.h - Tensors on their way from and to Python ------*- C++ -*-===//

#ifndef EDGEWISE_PYTHON_BINDINGS_TENSORS_H
#define EDGEWISE_PYTHON_BINDINGS_TENSORS_H

#include "Caller.h"

#include <nanobind/ndarray.h>

#include <deque>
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

  bool hasForeign() const { return !foreignPlaces.empty(); }
  /// Waits until no kernel reads another library's memory, which that library
  /// may reuse on a stream of its own as soon as the operand is dropped.
  EwStatus waitForForeign() const;

private:
  std::vector<EwTensor> tensors;
  std::vector<nb::ndarray<nb::ro>> views;
  std::vector<nb::object> arrays;
  std::deque<int64_t> scalars;
  std::vector<EwPlace> foreignPlaces;
};

/// A tensor that the runtime has allocated, or a view that keeps its `base`.
class Array {
public:
  explicit Array(const EwTensor &tensor, nb::object base = {})
      : tensor(tensor), base(std::move(base)) {}
  Array(Array &&other) noexcept
      : tensor(std::exchange(other.tensor, {})), base(std::move(other.base)) {}
  ~Array();

  const EwTensor &get() const { return tensor; }
  /// Returns whether the memory is another library's.
  bool isForeign() const;

private:
  EwTensor tensor;
  nb::object base;
};

/// What Python gets a result as.
enum class Form { NumPy, Capsule, Storage, Array };

nb::object release(Array array, Form form);

} // namespace edgewise::python

#endif // EDGEWISE_PYTHON_BINDINGS_TENSORS_H
