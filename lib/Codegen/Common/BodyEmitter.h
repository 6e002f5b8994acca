//===- BodyEmitter.h - A sweep's body, on a tile ----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_BODYEMITTER_H
#define EDGEWISE_LIB_CODEGEN_COMMON_BODYEMITTER_H

#include "Kernel.h"

namespace mlir::ew::codegen {

/// Where in the graph a kernel is. What it does not know is null.
struct EdgeIndices {
  Value source = {};
  Value edge = {};
  Value slot = {};
  Value destination = {};
  Value degree = {};

  /// Returns the row of an operand in `domain`; null if the edge picks none.
  Value getRow(sweep::Domain domain) const;
};

/// Builds the vector code for values of a sweep's body, at one position and on
/// one tile. A value is built when it is first asked for, so each kernel gets
/// only the part of the body that it needs.
class BodyEmitter {
public:
  BodyEmitter(Kernel &kernel, const Tile &tile, EdgeIndices position)
      : kernel(kernel), tile(tile), position(position),
        bound(kernel.getSpace().getFreeAxes()) {}

  /// Makes an evaluator for code nested in that of `outer`, whose values it
  /// takes over.
  BodyEmitter(const BodyEmitter &outer, EdgeIndices position)
      : kernel(outer.kernel), tile(outer.tile), position(position),
        bound(outer.bound), outer(&outer) {}

  /// Like that, inside the loop of a fold over `axis`.
  BodyEmitter(const BodyEmitter &outer, const Tile &tile, unsigned axis)
      : kernel(outer.kernel), tile(tile), position(outer.position),
        bound(AxisSet(outer.bound).set(axis)), outer(&outer), foldedAxis(axis) {
  }

  Kernel &getKernel() const { return kernel; }
  const Tile &getTile() const { return tile; }
  const EdgeIndices &getPosition() const { return position; }

  TileValue get(Value value);

  /// Returns the vectors of `value`, expanded to `axes`.
  SmallVector<Value> get(Value value, AxisSet axes) {
    return tile.expand(get(value), axes).vectors;
  }

  /// Gives a result that was built elsewhere, as a `sweep.reduce`'s must be.
  void bind(Value result, TileValue value) {
    values[result] = std::move(value);
  }

  /// Builds the parts of `roots` that `isInvariant` accepts, so that a loop
  /// that follows need not.
  void hoist(ValueRange roots, function_ref<bool(Value)> isInvariant);

  /// Writes `output` at the current position. If `mayStream`, a large one
  /// bypasses the caches.
  void store(OpOperand &output, bool mayStream = false);

private:
  TileValue build(Value value);
  TileValue buildElementwise(OpResult result);
  TileValue buildLookup(sweep::LookupOp lookup);
  TileValue buildGuard(sweep::GuardOp guard);

  Kernel &kernel;
  const Tile &tile;
  EdgeIndices position;
  /// The axes that the tile has a place on.
  AxisSet bound;
  const BodyEmitter *outer = nullptr;
  std::optional<unsigned> foldedAxis;
  DenseMap<Value, TileValue> values;
};

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_BODYEMITTER_H
