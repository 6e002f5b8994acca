//===- Passes.h - Passes that keep the level of the IR ----------*- C++ -*-===//

#ifndef EDGEWISE_TRANSFORMS_PASSES_H
#define EDGEWISE_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ew {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Transforms/Passes.h.inc"

} // namespace mlir::ew

#endif // EDGEWISE_TRANSFORMS_PASSES_H
