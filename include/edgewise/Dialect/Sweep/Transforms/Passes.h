//===- Passes.h - Passes of the sweep dialect -------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_TRANSFORMS_PASSES_H
#define EDGEWISE_DIALECT_SWEEP_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::sweep {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_TRANSFORMS_PASSES_H
