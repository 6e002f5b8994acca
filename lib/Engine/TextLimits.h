//===- TextLimits.h - What MLIR's parser must not be given ------*- C++ -*-===//
//
// The parser recurses on brackets and on affine expressions, takes quadratic
// time on a long shape, and lets aliases build values of any depth and size. So
// the text is measured first, in one pass.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_ENGINE_TEXTLIMITS_H
#define EDGEWISE_LIB_ENGINE_TEXTLIMITS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::ew {

/// The error is a whole diagnostic, with its location.
llvm::Error checkTextLimits(llvm::MemoryBufferRef buffer);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_TEXTLIMITS_H
