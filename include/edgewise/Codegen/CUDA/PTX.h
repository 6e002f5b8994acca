//===- PTX.h - From NVVM to the text that a driver takes --------*- C++ -*-===//

#ifndef EDGEWISE_CODEGEN_CUDA_PTX_H
#define EDGEWISE_CODEGEN_CUDA_PTX_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Operation.h"

namespace mlir::ew {

/// Registers the translations that `compileToPTX` needs, and their dialects.
/// That spares callers NVVM's header, which is slow to compile.
void registerPTXTranslations(DialectRegistry &registry);

/// Compiles a `gpu.module` of NVVM for the oldest GPU that Edgewise supports;
/// drivers compile that for later ones. Reports a failure as a diagnostic.
FailureOr<std::string> compileToPTX(Operation *kernels);

} // namespace mlir::ew

#endif // EDGEWISE_CODEGEN_CUDA_PTX_H
