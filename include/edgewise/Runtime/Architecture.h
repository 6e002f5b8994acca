//===- Architecture.h - The instruction sets of CPUs ------------*- C++ -*-===//
//
// The one file that knows x86-64 from AArch64. Its first half describes both,
// for the compiler and the loader of modules. The second is what the runtime
// asks of the CPU that it runs on.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_RUNTIME_ARCHITECTURE_H
#define EDGEWISE_RUNTIME_ARCHITECTURE_H

#include <cstdint>
#include <elf.h>
#include <set>
#include <span>
#include <string>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace edgewise {

struct VectorUnit {
  /// What a CPU needs to have it, as LLVM spells a set of features.
  const char *features;
  unsigned bits;
  unsigned numRegisters;
};

struct Architecture {
  /// As in a target triple.
  const char *name;
  uint16_t elfMachine;
  /// LLVM's name for what every CPU has.
  const char *baseline;
  /// The features beyond that which generated code may use, and which a module
  /// therefore lists. If there are none, a CPU's name only tunes the code.
  std::span<const char *const> extensions;
  /// Features that are turned off, as the runtime could not test for them.
  const char *unusedFeatures;
  /// The widest comes first.
  std::span<const VectorUnit> vectorUnits;
};

/// LLVM's back end for each architecture, in the order of `kArchitectures`.
#define EDGEWISE_LLVM_BACKENDS(X) X(X86) X(AArch64)

// clang-format off
#define EDGEWISE_X86_EXTENSIONS(X)                                             \
  X("sse3") X("ssse3") X("sse4.1") X("sse4.2") X("sse4a") X("popcnt")          \
  X("lzcnt") X("movbe") X("bmi") X("bmi2") X("tbm") X("avx") X("avx2")         \
  X("f16c") X("fma") X("fma4") X("xop") X("gfni") X("pclmul") X("vpclmulqdq")  \
  X("avxvnni") X("avx512f") X("avx512cd") X("avx512dq") X("avx512bw")          \
  X("avx512vl") X("avx512ifma") X("avx512vbmi") X("avx512vbmi2")               \
  X("avx512vnni") X("avx512bitalg") X("avx512vpopcntdq") X("avx512bf16")       \
  X("avx512fp16")
// clang-format on

#define EDGEWISE_LIST(name) name,
inline constexpr const char *kX86Extensions[] = {
    EDGEWISE_X86_EXTENSIONS(EDGEWISE_LIST)};
#undef EDGEWISE_LIST

inline constexpr VectorUnit kX86VectorUnits[] = {
    {"+avx512bw,+avx512vl", 512, 32}, {"+avx", 256, 16}, {"+sse2", 128, 16}};
/// SVE is of no use to tiles, whose lanes are fixed.
inline constexpr VectorUnit kAArch64VectorUnits[] = {{"+neon", 128, 32}};

inline constexpr Architecture kArchitectures[] = {
    {"x86_64", EM_X86_64, "x86-64", kX86Extensions,
     "-avx10.1,-avx10.2,-avxifma,-avxneconvert,-avxvnniint16,-avxvnniint8,"
     "-ccmp,-cf,-egpr,-ndd,-nf,-ppx,-push2pop2,-zu",
     kX86VectorUnits},
    {"aarch64", EM_AARCH64, "generic", {}, "", kAArch64VectorUnits}};

//===----------------------------------------------------------------------===//
// This CPU
//===----------------------------------------------------------------------===//

/// Returns those of its architecture's extensions that it has.
inline std::set<std::string> getHostExtensions();

inline std::string getHostName();

/// Tells it that this thread is in a loop that waits for another.
inline void hintSpinWait();

/// Makes this thread's arithmetic take and give zeros for subnormal floats.
inline void setFlushToZero(bool flushes);

#if defined(__x86_64__)

inline constexpr const Architecture &kHostArchitecture = kArchitectures[0];

/// Compiles a function for each width of vectors, and picks one when loaded.
#define EDGEWISE_CLONE_FOR_VECTOR_UNITS                                        \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]

std::set<std::string> getHostExtensions() {
  std::set<std::string> present;
#define EDGEWISE_PROBE(name)                                                   \
  if (__builtin_cpu_supports(name))                                            \
    present.insert(name);
  EDGEWISE_X86_EXTENSIONS(EDGEWISE_PROBE)
#undef EDGEWISE_PROBE
  return present;
}

std::string getHostName() {
  // These three leaves hold the brand string.
  constexpr unsigned kFirstBrandLeaf = 0x80000002;
  unsigned words[3][4] = {};
  for (unsigned leaf = 0; leaf < 3; ++leaf)
    __get_cpuid(kFirstBrandLeaf + leaf, &words[leaf][0], &words[leaf][1],
                &words[leaf][2], &words[leaf][3]);
  std::string brand(reinterpret_cast<const char *>(words), sizeof words);
  brand.erase(0, brand.find_first_not_of(' '));
  brand.erase(brand.find_last_not_of({" \0", 2}) + 1);
  return brand;
}

void hintSpinWait() { __builtin_ia32_pause(); }

void setFlushToZero(bool flushes) {
  constexpr unsigned kFTZAndDAZ = 0x8040;
  unsigned others = __builtin_ia32_stmxcsr() & ~kFTZAndDAZ;
  __builtin_ia32_ldmxcsr(flushes ? others | kFTZAndDAZ : others);
}

#elif defined(__aarch64__)

inline constexpr const Architecture &kHostArchitecture = kArchitectures[1];

#define EDGEWISE_CLONE_FOR_VECTOR_UNITS

std::set<std::string> getHostExtensions() { return {}; }

/// It has no brand string.
std::string getHostName() { return "AArch64"; }

void hintSpinWait() { __builtin_arm_yield(); }

void setFlushToZero(bool flushes) {
  constexpr uint64_t kFZ = 1 << 24;
  uint64_t others = __builtin_arm_rsr64("fpcr") & ~kFZ;
  __builtin_arm_wsr64("fpcr", flushes ? others | kFZ : others);
}

#else
#error "Edgewise runs on x86-64 and AArch64"
#endif

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_ARCHITECTURE_H
