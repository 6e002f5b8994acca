//===- WhyNotFused.h - Telling users why sweeps stay apart ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_WHYNOTFUSED_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_WHYNOTFUSED_H

#include "Fusion.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

/// Records, in the location of each fused sweep, why its results are stored and
/// why it has not joined a sibling. If `emitsRemarks`, also reports that.
/// A `commonReason`, unless it is empty, stands for all of them.
void recordWhyNotFused(func::FuncOp function, Refusal commonReason,
                       bool emitsRemarks);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_WHYNOTFUSED_H
