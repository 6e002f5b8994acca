//===- TileGroups.h - Sweeps that can share their tiles ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_TILEGROUPS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_TILEGROUPS_H

#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

#include <list>

namespace mlir::sweep {

/// Sweeps over the same edges, which can all run on one tile before any starts
/// on the next.
struct TileGroup {
  /// Adds the ends of `other`, unless there would be more than two, or two to
  /// go by.
  LogicalResult joinEnds(const TileGroup &other);

  /// Returns the graph that the tiles are cut from.
  Edges getEdges(ImplicitLocOpBuilder &builder) const;

  /// In the order of the program.
  SmallVector<GenericOp> stages;
  /// No two have the same indices.
  SmallVector<Edges::End, 2> ends = {};
  /// The end whose nodes some stage goes by, if any does.
  Edges::End groupedEnd = {};
  /// Whether those nodes are types, of which each tile must have only one.
  bool isByType = false;
};

/// Returns whether `input` has a row for each edge of the stage `op`.
bool isReadPerEdge(GenericOp op, OpOperand &input);

/// The groups of one block. Each sweep that could be a stage is in one.
class TileGroups {
public:
  TileGroups(Block &block, const EdgeRows &edgeRows);

  /// Merges groups that pass per-edge values on, for as long as any can.
  void merge();

  std::list<TileGroup> &getGroups() { return groups; }
  /// Returns the group of `op`, or null.
  TileGroup *find(Operation *op) const { return groupOfStage.lookup(op); }

  /// Adds copies of stages to `group`, unless they have too many ends for it.
  LogicalResult addStages(TileGroup &group, ArrayRef<GenericOp> stages);
  /// Erases the stages that nothing reads.
  void eraseUnread();

private:
  /// Returns the stages that read `result` edge by edge. The flag says whether
  /// nothing else reads it.
  std::pair<SmallVector<Operation *>, bool> findReaders(Value result) const;
  /// Makes one group of those of `stages`, if that is possible.
  void tryMerging(ArrayRef<Operation *> stages);
  /// Returns whether a stage would have to wait for more than its own tile.
  bool hasBarrier(const TileGroup &group) const;

  Block &block;
  std::list<TileGroup> groups;
  DenseMap<Operation *, TileGroup *> groupOfStage;
  /// For each op, those that must run before it.
  DenseMap<Operation *, SmallVector<Operation *>> predecessors;
};

/// Returns, for each op of `block`, the ops there that must run before it:
/// those that give its operands, and the last that has a side effect, such as a
/// check.
DenseMap<Operation *, SmallVector<Operation *>> findPredecessors(Block &block);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_TILES_TILEGROUPS_H
