//===- Lookups.h - A third array of indices in one sweep --------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_LOOKUPS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_LOOKUPS_H

#include "Fusion.h"

namespace mlir::sweep {

/// Turns ends of the fused sweep and of `producer` into lookups, until the two
/// have no more than two ends between them.
void makeRoomForEnds(Fusion &fusion, SweepBuilder &producer);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_LOOKUPS_H
