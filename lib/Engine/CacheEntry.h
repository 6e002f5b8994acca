//===- CacheEntry.h - A compiled function as bytes --------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_CACHEENTRY_H
#define EDGEWISE_LIB_ENGINE_CACHEENTRY_H

#include "Signature.h"

namespace mlir::ew {

/// Names this build of the compiler and this machine's CPU.
const std::string &getImageKey();

/// Returns `function` with a checksum that also covers `getImageKey()`.
std::string writeImage(const CompiledFunction &function);

/// Fails if `image` is damaged, or was written under another key.
llvm::Expected<CompiledFunction> readImage(StringRef image);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_CACHEENTRY_H
