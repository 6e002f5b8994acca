//===- Status.h - From exceptions to statuses -------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_STATUS_H
#define EDGEWISE_LIB_RUNTIME_CORE_STATUS_H

#include "edgewise/Runtime/ABI.h"
#include "edgewise/Runtime/Error.h"

namespace edgewise::runtime {

/// Runs `body`, and turns what it throws into a status and a last error.
template <typename Body>
EwStatus catchErrors(Body &&body) noexcept {
  try {
    body();
    return EW_OK;
  } catch (const Error &error) {
    return ewrtSetError(error.getStatus(), error.what());
  } catch (const std::bad_alloc &) {
    return ewrtSetError(EW_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception &error) {
    return ewrtSetError(EW_SYSTEM_ERROR, error.what());
  }
}

/// Runs `body`, and puts `where` in front of the error that it throws.
template <typename Body>
decltype(auto) locateErrors(const char *where, Body &&body) {
  try {
    return body();
  } catch (const Error &error) {
    throw Error(error.getStatus(), where, ": ", error.what());
  }
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_STATUS_H
