//===- Image.h - A compiled function as bytes ---===//

#pragma once

#include "Signature.h"

namespace mlir::ew {

/// Names this build of the compiler and this machine's CPU.
const std::string &getImageKey();

/// Returns `function` with a checksum that also covers `getImageKey()`.
std::string writeImage(const CompiledFunction &function);

/// Fails if `image` is damaged, or was written under another key.
llvm::Expected<CompiledFunction> readImage(StringRef image);

} // namespace mlir::ew
