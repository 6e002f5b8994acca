//===- Passes.h - Passes of the back ends -----------------------*- C++ -*-===//

#ifndef EDGEWISE_CODEGEN_PASSES_H
#define EDGEWISE_CODEGEN_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::gpu {
class GPUModuleOp;
} // namespace mlir::gpu

namespace mlir::ew {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Codegen/Passes.h.inc"

} // namespace mlir::ew

#endif // EDGEWISE_CODEGEN_PASSES_H
