//===- Status.cpp - The last error of each thread -------------------------===//

#include "edgewise/Runtime/ABI.h"

#include <new>
#include <string>

static thread_local std::string lastError;

const char *ewGetLastError() { return lastError.c_str(); }

EwStatus ewrtSetError(EwStatus status, const char *message) {
  try {
    lastError = message;
    return status;
  } catch (const std::bad_alloc &) {
    lastError.clear();
    return EW_OUT_OF_MEMORY;
  }
}
