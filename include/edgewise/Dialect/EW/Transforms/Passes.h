//===- Passes.h - Passes of the ew dialect ----------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_TRANSFORMS_PASSES_H
#define EDGEWISE_DIALECT_EW_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ew {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_TRANSFORMS_PASSES_H
