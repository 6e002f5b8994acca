//===- Caller.h - A framework's stream and memory ---------------*- C++ -*-===//

#ifndef EDGEWISE_PYTHON_BINDINGS_CALLER_H
#define EDGEWISE_PYTHON_BINDINGS_CALLER_H

#include "Bindings.h"

#include <exception>

namespace edgewise::python {

/// Runs the C API as a framework would have it on one GPU.
class Caller {
public:
  /// Takes a `_Caller` of `_native.pyi`.
  explicit Caller(nb::handle description);
  Caller(const Caller &) = delete;
  Caller &operator=(const Caller &) = delete;
  ~Caller() { dropReleased(); }

  /// Runs `body` without the GIL, and checks its status.
  template <typename Body>
  void run(Body body) {
    try {
      checkWithoutGIL([&] {
        EwStatus status = enter();
        if (status == EW_OK) {
          status = body();
          leave();
        }
        return status;
      });
    } catch (const nb::python_error &) {
      // The framework's own exception is the one that its users catch.
      if (failure)
        std::rethrow_exception(failure);
      throw;
    }
  }

  /// Returns the framework's object for the memory at `data`, or null.
  static nb::object findOwner(const void *data);

  /// The runtime frees memory without the GIL. This lets go of its owners.
  static void dropReleased();

private:
  EwStatus enter();
  void leave();
  static void *allocate(void *context, size_t bytes, void *stream);

  EwPlace place = {};
  void *stream = nullptr;
  bool allowsTF32 = false;
  nb::object allocator;
  std::exception_ptr failure;
};

} // namespace edgewise::python

#endif // EDGEWISE_PYTHON_BINDINGS_CALLER_H
