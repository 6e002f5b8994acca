//===- Passes.h - Placement passes ------------------------------*- C++ -*-===//

#ifndef EDGEWISE_PLACEMENT_PASSES_H
#define EDGEWISE_PLACEMENT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ew {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Placement/Passes.h.inc"

} // namespace mlir::ew

#endif // EDGEWISE_PLACEMENT_PASSES_H
