//===- Passes.h - Passes from one dialect to another ------------*- C++ -*-===//

#ifndef EDGEWISE_CONVERSION_PASSES_H
#define EDGEWISE_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::ew {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "edgewise/Conversion/Passes.h.inc"

} // namespace mlir::ew

#endif // EDGEWISE_CONVERSION_PASSES_H
