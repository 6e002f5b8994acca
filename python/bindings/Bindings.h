//===- Bindings.h - The parts of edgewise._native ---------------*- C++ -*-===//
//
// The module is a thin layer over the C API. `_native.pyi` documents it.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_PYTHON_BINDINGS_BINDINGS_H
#define EDGEWISE_PYTHON_BINDINGS_BINDINGS_H

#include "edgewise/Runtime/ForkGuard.h"
#include "edgewise/Runtime/Runtime.h"

#include <nanobind/nanobind.h>

#include <utility>

namespace nb = nanobind;

namespace edgewise::python {

/// Raises the exception that stands for `status`, unless that is `EW_OK`.
void check(EwStatus status);

/// An `EwInterruptCheck` that runs Python's signal handlers. If one raises an
/// exception, that stays set.
bool checkSignals(void *context);

/// Calls a function of the C API without the GIL, and checks its status.
template <typename Body>
void checkWithoutGIL(Body body) {
  EwStatus status = EW_OK;
  {
    nb::gil_scoped_release release;
    ewSetInterruptCheck(checkSignals, nullptr);
    status = body();
  }
  check(status);
}

/// Like that for the compiler. LLVM has locks of its own, which a forked child
/// must not find locked.
template <typename Body>
void callCompiler(Body body) {
  checkWithoutGIL([&] {
    ForkGuard guard;
    std::scoped_lock lock(guard);
    return body();
  });
}

/// In Python a place is a GPU's index, or -1 for the host.
inline EwPlace toPlace(int32_t gpu) {
  return gpu < 0 ? EwPlace{} : EwPlace{EW_CUDA, gpu};
}
inline int32_t fromPlace(EwPlace place) {
  return place.kind == EW_CPU ? -1 : place.index;
}

void bindCompiler(nb::module_ &module);
void bindEdges(nb::module_ &module);
void bindFunctions(nb::module_ &module);
void bindGraphFiles(nb::module_ &module);
void bindRanks(nb::module_ &module);
void bindTensors(nb::module_ &module);

} // namespace edgewise::python

#endif // EDGEWISE_PYTHON_BINDINGS_BINDINGS_H
