//===- JIT.h - Loading object code into this process ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_JIT_H
#define EDGEWISE_LIB_ENGINE_JIT_H

#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::ew {

/// Returns the file that the runtime was loaded from.
const char *getRuntimePath();

/// An object file, linked against the runtime and the libraries that the
/// runtime itself uses.
class LoadedObject {
public:
  LoadedObject();
  ~LoadedObject();

  /// Loads `object`, and returns the address of its `symbol`.
  llvm::Expected<void *> load(llvm::StringRef object, llvm::StringRef symbol);

private:
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_JIT_H
