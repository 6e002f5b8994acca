//===- Subprocess.h - Running a tool on bytes -------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_SUBPROCESS_H
#define EDGEWISE_LIB_ENGINE_SUBPROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ew {

/// Replaces the file at `path` in one step.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef bytes);

/// Runs `tool INPUT... -o OUTPUT flags...` on temporary files, and returns the
/// output. The error is what the tool has printed, or the signal that ended it.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
runTool(llvm::StringRef tool, llvm::ArrayRef<llvm::StringRef> inputs,
        llvm::ArrayRef<llvm::StringRef> flags);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_SUBPROCESS_H
