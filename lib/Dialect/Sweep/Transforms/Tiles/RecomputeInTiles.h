//===- RecomputeInTiles.h - Values that two groups need ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_RECOMPUTEINTILES_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_RECOMPUTEINTILES_H

#include "TileGroups.h"

namespace mlir::sweep {

/// Lets each group compute for itself what is not worth storing for it or, with
/// `leastMemory`, what need not be stored.
void recomputeInTiles(TileGroups &groups, bool leastMemory);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_RECOMPUTEINTILES_H
