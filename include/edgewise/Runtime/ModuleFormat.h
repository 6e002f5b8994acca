//===- ModuleFormat.h - What a compiled module exports ----------*- C++ -*-===//
//
// A module is a shared library that needs only the runtime. Whatever its code
// relies on is part of the format: these structs, those of `Runtime.h` that
// they hold, and all of `ABI.h`. A change to any of them needs a new version,
// and the runtime must go on loading the old ones.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_RUNTIME_MODULEFORMAT_H
#define EDGEWISE_RUNTIME_MODULEFORMAT_H

#include "edgewise/Runtime/Runtime.h"

#include <cstdint>

/// Each version has all of the one before. Version 2 adds tiles of edges, and
/// version 3 balanced rows, `ewrtAllocateResult`, partitions and arrivals.
constexpr int64_t kEwrtFormatVersion = 3;

/// The one library that a module depends on.
constexpr const char *kEwrtLibraryName = "libEdgewiseRuntime.so";

/// The name of the library's `EwrtModule`.
constexpr const char *kEwrtModuleSymbol = "edgewise_module";

struct EwrtModule {
  /// Comes first in every version.
  int64_t formatVersion;
  /// LLVM's name for the CPU that the code is tuned for.
  const char *cpu;
  /// The extensions of `Architecture.h` that it needs, with spaces between.
  const char *features;
  int64_t numFunctions;
  const EwFunction *functions;
};

#endif // EDGEWISE_RUNTIME_MODULEFORMAT_H
