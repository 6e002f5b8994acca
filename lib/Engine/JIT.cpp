//===- JIT.cpp - Loading object code into this process --------------------===//

#include "JIT.h"

#include "edgewise/Codegen/CPU/Target.h"
#include "edgewise/Runtime/ABI.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <dlfcn.h>

using namespace llvm;
using namespace mlir::ew;

const char *mlir::ew::getRuntimePath() {
  Dl_info runtime = {};
  dladdr(reinterpret_cast<void *>(&ewrtAllocate), &runtime);
  return runtime.dli_fname;
}

LoadedObject::LoadedObject() = default;
LoadedObject::~LoadedObject() = default;

Expected<void *> LoadedObject::load(StringRef object, StringRef symbol) {
  initializeNativeTarget();
  // The objects have no initialisers or thread-locals that need a platform.
  if (Error error = orc::LLJITBuilder()
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .setLinkProcessSymbolsByDefault(false)
                        .create()
                        .moveInto(jit))
    return error;

  // A host such as Python loads libraries privately, so the runtime is searched
  // by its path and not through the process's global symbols.
  auto generator = orc::DynamicLibrarySearchGenerator::Load(
      getRuntimePath(), jit->getDataLayout().getGlobalPrefix());
  if (!generator)
    return generator.takeError();
  jit->getMainJITDylib().addGenerator(std::move(*generator));

  if (Error error = jit->addObjectFile(MemoryBuffer::getMemBufferCopy(object)))
    return error;
  Expected<orc::ExecutorAddr> address = jit->lookup(symbol);
  if (!address)
    return address.takeError();
  return address->toPtr<void *>();
}
