//===- Libdevice.h - NVIDIA's mathematical functions ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CUDA_LIBDEVICE_H
#define EDGEWISE_LIB_CODEGEN_CUDA_LIBDEVICE_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace mlir::ew::cuda {

/// Defines the functions of libdevice that `module` calls. Fails if it calls
/// one, and the compiler was built without a CUDA toolkit.
llvm::Error linkLibdevice(llvm::Module &module);

} // namespace mlir::ew::cuda

#endif // EDGEWISE_LIB_CODEGEN_CUDA_LIBDEVICE_H
