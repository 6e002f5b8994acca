//===- FormTiles.cpp - Networks on edges, a tile at a time ----------------===//
//
// A matmul is fast only on many rows at a time, so fusion leaves its factors
// and its result in memory. On a CPU they need not be there for all edges at
// once:
//
// 1. `TileGroups` merges sweeps that pass per-edge values on, unless one would
//    need more of another than the same tile, as a sum by the other end does.
// 2. `RecomputeInTiles` copies stages into the groups that read their results,
//    where that is better than storing those.
// 3. Each group that keeps a wide tensor to itself becomes a `sweep.tiled`.
//
//   %m = sweep.generic %g ins(%x at source) outs(... at edge)
//   %z = sweep.generic extents(%edges, ...) ins(%m, %w) { mulf, fold }
//   %y = sweep.generic %g ins(%z at edge) outs(... at destination)
//
// becomes
//
//   %y = sweep.tiled %g size 96 {
//   ^bb0(%tile, %count):
//     %m = sweep.generic %tile ins(%x at source) outs(... at slot)
//     %z = sweep.generic extents(%count, ...) ins(%m, %w) { mulf, fold }
//     %y = sweep.generic %tile ins(%z at slot) outs(... at destination)
//   }
//
// A tile has all the edges of its destinations, so the stages are the sweeps as
// they were, and give the same bits. Only a sum over all edges, such as a
// weight's gradient, is cut into other parts.
//
//===----------------------------------------------------------------------===//

#include "BuildTiled.h"
#include "RecomputeInTiles.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_FORMTILESPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// Puts each op of `block` after its predecessors, moves none sooner than that
/// takes, and erases those that nothing needs.
static void restoreOrder(Block &block) {
  DenseMap<Operation *, SmallVector<Operation *>> predecessors =
      findPredecessors(block);
  SetVector<Operation *> order;
  for (Operation &root : block) {
    for (SmallVector<Operation *> open = {&root}; !open.empty();) {
      SmallVector<Operation *> &own = predecessors[open.back()];
      if (own.empty())
        order.insert(open.pop_back_val());
      else
        open.push_back(own.pop_back_val());
    }
  }
  for (Operation *op : order)
    op->moveBefore(&block, block.end());
  for (Operation *op : llvm::reverse(order))
    if (isOpTriviallyDead(op))
      op->erase();
}

namespace {
struct FormTilesPass : sweep::impl::FormTilesPassBase<FormTilesPass> {
  using Base::Base;

  void runOnOperation() override {
    SetVector<Block *> blocks;
    getOperation().walk([&](GenericOp op) { blocks.insert(op->getBlock()); });
    for (Block *block : blocks)
      formTiles(*block);
  }

  void formTiles(Block &block) {
    TileGroups groups(block, EdgeRows(getOperation()));
    groups.merge();
    recomputeInTiles(groups, leastMemory);
    groups.getGroups().remove_if(std::not_fn(isWorthTiling));
    if (groups.getGroups().empty())
      return;
    for (const TileGroup &group : groups.getGroups())
      buildTiled(group);
    restoreOrder(block);
  }
};
} // namespace
