//===- Passes.h - Passes of the ewrt dialect --------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EWRT_TRANSFORMS_PASSES_H
#define EDGEWISE_DIALECT_EWRT_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ewrt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Dialect/EWRT/Transforms/Passes.h.inc"

} // namespace mlir::ewrt

#endif // EDGEWISE_DIALECT_EWRT_TRANSFORMS_PASSES_H
