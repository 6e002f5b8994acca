//===- Background.h - Work that Ctrl-C need not wait for --------*- C++ -*-===//

#ifndef EDGEWISE_PYTHON_BINDINGS_BACKGROUND_H
#define EDGEWISE_PYTHON_BINDINGS_BACKGROUND_H

#include "Bindings.h"

#include <functional>

namespace edgewise::python {

/// Runs `work`, a call of the C API, on a thread of its own, and checks its
/// status. If a signal handler raises an exception meanwhile, the work is left
/// to finish unseen. So it must own all that it uses, and not touch Python.
void runInBackground(std::function<EwStatus()> work);

} // namespace edgewise::python

#endif // EDGEWISE_PYTHON_BINDINGS_BACKGROUND_H
