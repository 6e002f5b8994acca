//===- Evaluator.h - A sweep's body, on a tile ------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_EVALUATOR_H
#define EDGEWISE_LIB_CODEGEN_CPU_EVALUATOR_H

#include "Kernel.h"

namespace mlir::ew::cpu {

/// Where in the graph a kernel is. What it does not know is null.
struct Position {
  Value source = {};
  Value edge = {};
  Value destination = {};
  Value degree = {};

  /// Returns the row of an operand in `domain`; null for a uniform one.
  Value getRow(sweep::Domain domain) const;
};

/// Builds the vector code for values of a sweep's body, at one position and on
/// one tile. A value is built when it is first asked for, so each kernel gets
/// only the part of the body that it needs.
class Evaluator {
public:
  /// Values that `outer` has already built are taken from there.
  Evaluator(Kernel &kernel, const Tile &tile, Position position,
            const Evaluator *outer = nullptr)
      : kernel(kernel), tile(tile), position(position), outer(outer) {}

  Kernel &getKernel() const { return kernel; }
  const Tile &getTile() const { return tile; }
  const Position &getPosition() const { return position; }

  TileValue get(Value value);

  /// Returns the vectors of `value`, expanded to `axes`.
  SmallVector<Value> get(Value value, AxisSet axes) {
    return tile.expand(get(value), axes).vectors;
  }

  /// Gives the result of a `sweep.edges`, which this class does not build.
  void bind(Value reduction, TileValue value) {
    values[reduction] = std::move(value);
  }

  /// Builds what `edges` uses from outside, so that no loop over it does.
  void prepare(sweep::EdgesOp edges);

  /// Writes the values that `edges` keeps to their outputs.
  void storeKept(sweep::EdgesOp edges);

  /// Writes the outputs that are at the destination.
  void storeRow();

private:
  TileValue build(Value value);
  TileValue buildElementwise(OpResult result);
  TileValue buildGuard(sweep::GuardOp guard);

  Kernel &kernel;
  const Tile &tile;
  Position position;
  const Evaluator *outer;
  DenseMap<Value, TileValue> values;
};

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_EVALUATOR_H
