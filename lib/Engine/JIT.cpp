//===- JIT.cpp - Loading object code into this process --------------------===//

#include "JIT.h"

#include "edgewise/Codegen/CPU/Target.h"
#include "edgewise/Runtime/ABI.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::ew;

const char *ew::getRuntimePath() {
  Dl_info runtime = {};
  dladdr(reinterpret_cast<void *>(&ewrtAllocate), &runtime);
  return runtime.dli_fname;
}

LoadedObject::LoadedObject() = default;
LoadedObject::~LoadedObject() = default;

llvm::Expected<void *> LoadedObject::load(StringRef object, StringRef symbol) {
  initializeNativeTarget();
  // The objects have no initialisers or thread-locals that need a platform.
  if (llvm::Error error =
          llvm::orc::LLJITBuilder()
              .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
              .setLinkProcessSymbolsByDefault(false)
              .create()
              .moveInto(jit))
    return error;

  // A host such as Python loads libraries privately, so the runtime is searched
  // by its path and not through the process's global symbols.
  auto generator = llvm::orc::DynamicLibrarySearchGenerator::Load(
      getRuntimePath(), jit->getDataLayout().getGlobalPrefix());
  if (!generator)
    return generator.takeError();
  jit->getMainJITDylib().addGenerator(std::move(*generator));

  if (llvm::Error error =
          jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  llvm::Expected<llvm::orc::ExecutorAddr> address = jit->lookup(symbol);
  if (!address)
    return address.takeError();
  return address->toPtr<void *>();
}
