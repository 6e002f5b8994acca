//===- Libdevice.cpp - NVIDIA's mathematical functions --------------------===//

#include "Libdevice.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

static StringRef getBitcode() {
#ifdef EDGEWISE_LIBDEVICE
  alignas(4) static constexpr unsigned char kBytes[] = {
#embed EDGEWISE_LIBDEVICE
  };
  return toStringRef(ArrayRef(kBytes));
#else
  return "";
#endif
}

Error mlir::ew::cuda::linkLibdevice(Module &module) {
  auto needed = find_if(module, [](Function &function) {
    return function.getName().starts_with("__nv_");
  });
  if (needed == module.end())
    return Error::success();
  if (getBitcode().empty())
    return createStringError(
        "on a GPU, " + needed->getName().drop_front(strlen("__nv_")) +
        " needs libdevice, but Edgewise was built without a CUDA toolkit");

  Expected<std::unique_ptr<Module>> library =
      getLazyBitcodeModule({getBitcode(), "libdevice"}, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link libdevice");
  return Error::success();
}
