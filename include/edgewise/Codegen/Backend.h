//===- Backend.h - From LLVM IR to machine code -----------------*- C++ -*-===//

#ifndef EDGEWISE_CODEGEN_BACKEND_H
#define EDGEWISE_CODEGEN_BACKEND_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::ew {

/// Sets the module's target to `machine`, and runs the passes of `pipeline`.
llvm::Error optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     llvm::StringRef pipeline);

/// Returns the module as assembly or as an object file.
llvm::Expected<llvm::SmallString<0>> generateCode(llvm::Module &module,
                                                  llvm::TargetMachine &machine,
                                                  llvm::CodeGenFileType type);

} // namespace mlir::ew

#endif // EDGEWISE_CODEGEN_BACKEND_H
