//===- Module.cpp - Loads compiled modules --------------------------------===//

#include "Status.h"

#include "edgewise/Runtime/Architecture.h"
#include "edgewise/Runtime/ModuleFormat.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>

using namespace edgewise;
using namespace edgewise::runtime;

namespace {
struct LibraryCloser {
  void operator()(void *library) const { dlclose(library); }
};
} // namespace

struct EwModule {
  std::unique_ptr<void, LibraryCloser> library;
  const EwrtModule *contents;
};

/// Of a library for another architecture, the loader says that it is missing.
static void checkArchitecture(uint16_t elfMachine) {
  if (elfMachine == kHostArchitecture.elfMachine)
    return;
  const Architecture *other =
      std::ranges::find(kArchitectures, elfMachine, &Architecture::elfMachine);
  throw Error(EW_INVALID_ARGUMENT, "it is compiled for ",
              other == std::end(kArchitectures)
                  ? concat("the ELF machine ", elfMachine)
                  : other->name,
              ", but this machine is ", kHostArchitecture.name,
              "; compile it with --target=", kHostArchitecture.name);
}

/// The loader maps a file without reading it, and crashes where it falls short.
static void checkFile(const char *path) {
  std::ifstream stream(path, std::ios::binary);
  stream.peek();
  if (stream.fail())
    throw Error(EW_INVALID_ARGUMENT, std::strerror(errno));
  Elf64_Ehdr header = {};
  stream.read(reinterpret_cast<char *>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    throw Error(
        EW_INVALID_ARGUMENT,
        "it is not a shared library; edgewise-compile makes one of a program");
  // A linker writes the table of sections last.
  uint64_t size = std::filesystem::file_size(path);
  if (!stream ||
      size < header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize)
    throw Error(EW_INVALID_ARGUMENT, "the file is truncated: it has only ",
                size, " bytes");
  checkArchitecture(header.e_machine);
}

static void checkCPU(const EwrtModule &contents) {
  std::set<std::string> present = getHostExtensions();
  std::istringstream features(contents.features);
  std::string missing;
  for (std::string name; features >> name;)
    if (!present.contains(name))
      missing += (missing.empty() ? "" : ", ") + name;
  if (!missing.empty())
    throw Error(EW_INVALID_ARGUMENT, "it is compiled for ", contents.cpu,
                ", but this CPU lacks ", missing,
                "; compile it with an older --cpu, such as ",
                kHostArchitecture.baseline);
}

static EwModule load(const char *path) {
  checkFile(path);
  // Lazily, since a newer module may call what this runtime lacks.
  EwModule module = {
      {dlopen(std::filesystem::absolute(path).c_str(), RTLD_LAZY | RTLD_LOCAL),
       {}},
      nullptr};
  if (!module.library)
    throw Error(EW_INVALID_ARGUMENT, dlerror());
  module.contents = static_cast<const EwrtModule *>(
      dlsym(module.library.get(), kEwrtModuleSymbol));
  if (!module.contents)
    throw Error(
        EW_INVALID_ARGUMENT,
        "it is a shared library, but not one that edgewise-compile has made");
  if (module.contents->formatVersion < 1 ||
      module.contents->formatVersion > kEwrtFormatVersion)
    throw Error(EW_INVALID_ARGUMENT, "it has the format version ",
                module.contents->formatVersion,
                ", but this release reads up to ", kEwrtFormatVersion,
                "; use a newer Edgewise, or compile it again");
  checkCPU(*module.contents);
  return module;
}

EwStatus ewModuleLoad(const char *path, EwModule **module) {
  return catchErrors([&] {
    *module =
        new EwModule(locateErrors(concat("cannot load '", path, "'").c_str(),
                                  [&] { return load(path); }));
  });
}

EwStatus ewModuleGetFunction(const EwModule *module, const char *name,
                             const EwFunction **function) {
  return catchErrors([&] {
    std::span functions(module->contents->functions,
                        module->contents->numFunctions);
    std::string_view wanted = name ? name : "main";
    std::string names;
    for (const EwFunction &own : functions) {
      if (own.signature.name == wanted || (!name && functions.size() == 1)) {
        *function = &own;
        return;
      }
      names += concat(names.empty() ? "@" : ", @", own.signature.name);
    }
    throw Error(EW_INVALID_ARGUMENT, "there is no function @", wanted,
                "; the module has ", names);
  });
}

const EwFunction *ewModuleListFunctions(const EwModule *module, size_t *count) {
  *count = module->contents->numFunctions;
  return module->contents->functions;
}

int64_t ewModuleGetFormatVersion(const EwModule *module) {
  return module->contents->formatVersion;
}

void ewModuleDestroy(EwModule *module) { delete module; }
