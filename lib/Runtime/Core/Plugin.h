//===- Plugin.h - Libraries that lie beside the runtime ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_PLUGIN_H
#define EDGEWISE_LIB_RUNTIME_CORE_PLUGIN_H

#include <dlfcn.h>
#include <filesystem>

namespace edgewise::runtime {

/// Also holds for a program in `bin` that has the runtime linked into it.
inline std::string getPluginPath(const char *name) {
  Dl_info runtime = {};
  dladdr(reinterpret_cast<void *>(&getPluginPath), &runtime);
  return std::filesystem::path(runtime.dli_fname).parent_path() / "../lib" /
         name;
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_PLUGIN_H
