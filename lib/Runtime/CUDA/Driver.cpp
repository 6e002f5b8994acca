//===- Driver.cpp - NVIDIA's libraries, loaded on first use ---------------===//

#include "Driver.h"
#include "Runtime/Core/Plugin.h"

#include "edgewise/Runtime/Error.h"

#include <dlfcn.h>
#include <vector>

using namespace edgewise;
using namespace edgewise::runtime::cuda;

/// Opens the first of `names` that is loaded, or else that exists. In tests it
/// opens the emulator, which lies beside the runtime.
static void *open(const char *what, std::initializer_list<const char *> names) {
  std::vector<std::string> paths(names.begin(), names.end());
  if (const char *count = std::getenv("EDGEWISE_EMULATE_CUDA"); count && *count)
    paths = {runtime::getPluginPath("libEdgewiseEmulator.so")};

  for (const std::string &path : paths)
    if (void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD))
      return library;
  std::string reasons;
  for (const std::string &path : paths) {
    if (void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
      return library;
    reasons += concat(reasons.empty() ? "" : "; ", dlerror());
  }
  throw Error(EW_NO_DEVICE, "no ", what, " was found (", reasons, ")");
}

template <typename Pointer>
static void find(void *library, const char *name, Pointer &pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, name));
  if (!pointer)
    throw Error(EW_NO_DEVICE, "the installed CUDA is too old: it has no ", name,
                ", and Edgewise needs version 12 or later");
}

#define EDGEWISE_FIND(symbol, ...) find(library, #symbol, loaded.symbol);

const Driver &Driver::get() {
  static const Driver driver = [] {
    void *library = open("CUDA driver", {"libcuda.so.1"});
    Driver loaded = {};
    EDGEWISE_DRIVER_FUNCTIONS(EDGEWISE_FIND)
    return loaded;
  }();
  return driver;
}

const BlasLibrary &BlasLibrary::get() {
  static const BlasLibrary blas = [] {
    void *library = open("cuBLAS", {"libcublas.so.13", "libcublas.so.12"});
    BlasLibrary loaded = {};
    EDGEWISE_BLAS_FUNCTIONS(EDGEWISE_FIND)
    return loaded;
  }();
  return blas;
}

void Driver::check(Result result, const char *name) const {
  if (result == kSuccess)
    return;
  const char *text = nullptr;
  if (cuGetErrorString(result, &text) != kSuccess)
    text = "unknown error";
  throw Error(result == kOutOfMemory ? EW_OUT_OF_MEMORY : EW_SYSTEM_ERROR, name,
              " failed with CUDA error ", result, ": ", text);
}

void BlasLibrary::check(Result result, const char *name) const {
  if (result != kSuccess)
    throw Error(result == kBlasOutOfMemory ? EW_OUT_OF_MEMORY : EW_SYSTEM_ERROR,
                name, " failed with cuBLAS status ", result);
}
