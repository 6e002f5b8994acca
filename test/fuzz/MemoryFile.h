//===- MemoryFile.h - A fuzzer's input as a file ----------------*- C++ -*-===//

#ifndef EDGEWISE_TEST_FUZZ_MEMORYFILE_H
#define EDGEWISE_TEST_FUZZ_MEMORYFILE_H

#include "edgewise/Runtime/Error.h"

#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

/// Returns the path of a file that holds `data` until the next call.
inline std::string writeMemoryFile(const uint8_t *data, size_t size) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 ||
      pwrite(file, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  return edgewise::concat("/proc/self/fd/", file);
}

#endif // EDGEWISE_TEST_FUZZ_MEMORYFILE_H
