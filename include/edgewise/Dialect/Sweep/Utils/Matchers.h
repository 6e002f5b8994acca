//===- Matchers.h - Recognising the sweeps that lowering makes --*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_MATCHERS_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_MATCHERS_H

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

namespace mlir::sweep {

/// What `buildGather` makes.
struct Gather {
  static std::optional<Gather> match(Value tensor);

  Edges::End getEnd() const {
    return domain == Domain::Source ? edges.source : edges.destination;
  }

  Value nodes;
  Edges edges;
  Domain domain;
};

/// What `buildReduce` makes.
struct Reduction {
  static std::optional<Reduction> match(Value tensor);

  Value messages;
  Edges edges;
  ReduceOp reduce;
};

/// A dense sweep that applies one op, which may broadcast its operands.
struct Map {
  static std::optional<Map> match(Value tensor);

  /// Matches only an `Op`.
  template <typename Op>
  static std::optional<Map> match(Value tensor) {
    std::optional<Map> map = match(tensor);
    return map && isa<Op>(map->op) ? map : std::nullopt;
  }

  /// Returns the tensor that an operand of `op` is read from, and how, from
  /// before any broadcast. A scalar has neither.
  std::optional<SweepBuilder::Input> getInput(unsigned operand) const;

  /// Returns the scalar that the operand is, or is a splat of, or else null.
  Value getScalar(unsigned operand) const;

  /// Returns that tensor if it has the shape of the result, or null.
  Value getWholeInput(unsigned operand) const;

  GenericOp sweep;
  Operation *op;
};

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_MATCHERS_H
