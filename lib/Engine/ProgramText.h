//===- ProgramText.h - A file as text that is safe to parse -----*- C++ -*-===//
//
// MLIR's bytecode reader trusts its input: one wrong bit can make it overrun
// memory or loop for ever, and it has no limit on nesting. So bytecode is read
// only by a child process, under caps, which turns it into text.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_ENGINE_PROGRAMTEXT_H
#define EDGEWISE_LIB_ENGINE_PROGRAMTEXT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::ew {

/// Makes edgewise-opt the child.
constexpr llvm::StringRef kDecodeFlag = "decode-bytecode";

/// Returns the text of the program in `file`, if that is within the limits. The
/// error is a whole diagnostic.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
getProgramText(llvm::MemoryBufferRef file);

/// Caps the time and memory of this process, and prints `bytecode` as text.
llvm::Error decodeBytecode(llvm::MemoryBufferRef bytecode,
                           const DialectRegistry &registry,
                           llvm::raw_ostream &text);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_PROGRAMTEXT_H
