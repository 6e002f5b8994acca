//===- Passes.h - Passes of the CPU back end --------------------*- C++ -*-===//

#ifndef EDGEWISE_CODEGEN_CPU_PASSES_H
#define EDGEWISE_CODEGEN_CPU_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::ew {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Codegen/CPU/Passes.h.inc"

} // namespace mlir::ew

#endif // EDGEWISE_CODEGEN_CPU_PASSES_H
