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

/// The name of the library's `EwrtModule`.
constexpr const char *kEwrtModuleSymbol = "edgewise_module";

struct EwrtModule {
  /// Comes first in every version.
  int64_t formatVersion;
  /// LLVM's name for the CPU that the code is tuned for.
  const char *cpu;
  /// Those of the features below that it needs, with spaces between.
  const char *features;
  int64_t numFunctions;
  const EwFunction *functions;
};

/// The extensions of x86-64 that generated code may use.
// clang-format off
#define EWRT_CPU_FEATURES(X)                                                   \
  X("sse3") X("ssse3") X("sse4.1") X("sse4.2") X("sse4a") X("popcnt")          \
  X("lzcnt") X("movbe") X("bmi") X("bmi2") X("tbm") X("avx") X("avx2")         \
  X("f16c") X("fma") X("fma4") X("xop") X("gfni") X("pclmul") X("vpclmulqdq")  \
  X("avxvnni") X("avx512f") X("avx512cd") X("avx512dq") X("avx512bw")          \
  X("avx512vl") X("avx512ifma") X("avx512vbmi") X("avx512vbmi2")               \
  X("avx512vnni") X("avx512bitalg") X("avx512vpopcntdq") X("avx512bf16")       \
  X("avx512fp16")
// clang-format on

#endif // EDGEWISE_RUNTIME_MODULEFORMAT_H
