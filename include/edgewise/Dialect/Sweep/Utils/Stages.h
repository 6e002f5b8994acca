//===- Stages.h - Whether a pass has come too late --------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_STAGES_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_STAGES_H

#include "mlir/IR/Operation.h"

namespace mlir::sweep {

/// Reports the first op in `root` that is on buffers, which the pass with the
/// flag `passName` cannot take.
LogicalResult verifyOnTensors(Operation *root, StringRef passName);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_STAGES_H
