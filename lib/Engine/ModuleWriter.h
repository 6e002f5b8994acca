//===- ModuleWriter.h - Writes compiled functions as a library --*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_MODULEWRITER_H
#define EDGEWISE_LIB_ENGINE_MODULEWRITER_H

#include "Signature.h"

#include "edgewise/Codegen/CPU/Target.h"

namespace mlir::ew {

/// Links `functions` and their `EwrtModule` with the system's `ld`. The file
/// appears only once it is whole.
llvm::Error writeModule(ArrayRef<CompiledFunction> functions,
                        const CPUTarget &target, StringRef path);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_MODULEWRITER_H
