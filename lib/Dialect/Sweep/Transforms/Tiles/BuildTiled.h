//===- BuildTiled.h - A group of sweeps as one sweep.tiled ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_BUILDTILED_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_BUILDTILED_H

#include "TileGroups.h"

namespace mlir::sweep {

/// Returns whether a wide per-edge tensor of `group` would live in its tiles,
/// or they would make a matmul of its edges.
bool isWorthTiling(const TileGroup &group);

/// Builds one op in place of the stages of `group`, where the last of them
/// stands. It leaves them unread, and their readers where they are.
void buildTiled(const TileGroup &group);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_BUILDTILED_H
