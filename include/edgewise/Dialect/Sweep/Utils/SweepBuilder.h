//===- SweepBuilder.h - A sweep that is being put together ------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_UTILS_SWEEPBUILDER_H
#define EDGEWISE_DIALECT_SWEEP_UTILS_SWEEPBUILDER_H

#include "edgewise/Dialect/EW/IR/Encoding.h"
#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"

namespace mlir::sweep {

/// The operands of a `sweep.graph`.
struct Edges {
  struct End {
    Value indices = {};
    Value bound = {};

    explicit operator bool() const { return static_cast<bool>(indices); }
    bool operator==(const End &other) const {
      return indices == other.indices &&
             (!indices || isSameExtent(bound, other.bound));
    }
  };

  /// Returns nothing unless `graph` is the result of a `sweep.graph`, or a tile
  /// of one.
  static std::optional<Edges> of(Value graph);

  Edges reverse() const { return {destination, source, count}; }
  Value buildCount(ImplicitLocOpBuilder &builder) const;
  Value buildGraph(ImplicitLocOpBuilder &builder) const;

  End source = {};
  End destination = {};
  /// Matters only if there is neither end.
  Value count = {};
};

/// The parts of a `sweep.generic`, free to be edited. Lowerings, gradients and
/// fusion all make their sweeps through it.
struct SweepBuilder {
  struct Input {
    Value tensor;
    Access access;
  };
  struct Output {
    Value value;
    Access access;
    /// The tensor that the result is to replace, if any.
    Value replaces = {};
  };

  SweepBuilder(Location loc, ValueRange extents,
               std::optional<Edges> edges = std::nullopt);
  /// Copies `op`, with outputs that replace its results.
  explicit SweepBuilder(GenericOp op);

  int getNumAxes() const { return static_cast<int>(extents.size()); }
  AxisSet getFreeAxes() const;
  AxisSet getFoldedAxes() const;

  /// Returns the body's argument for an element of `tensor`.
  Value addInput(Value tensor, const Access &access);
  /// Reads a tensor whose features are all the axes.
  Value addInput(Value tensor, Domain domain = Domain::Uniform) {
    return addInput(tensor, Access::getIdentity(domain, getNumAxes()));
  }

  /// Builds the op, without the inputs, axes and arithmetic that its outputs do
  /// not need, and makes the replacements. The sweep is spent afterwards. In a
  /// `sweep.tiled`, it runs over the tile.
  GenericOp build(ImplicitLocOpBuilder &builder);

  /// Erases the arithmetic and the inputs that no output needs.
  void removeDeadCode();

  /// Renumbers the axes to be those of `order`. Others become units.
  void keepAxes(ArrayRef<int> order);

  /// Builds the op with `value` as its one output, and returns the result.
  Value buildWithResult(ImplicitLocOpBuilder &builder, Value value,
                        const Access &access);
  Value buildWithResult(ImplicitLocOpBuilder &builder, Value value,
                        Domain domain = Domain::Uniform) {
    return buildWithResult(builder, value,
                           Access::getIdentity(domain, getNumAxes()));
  }

  std::optional<Edges> edges;
  /// Where it is pinned, if anywhere.
  std::optional<ew::Place> place;
  SmallVector<Value> extents;
  /// One for each argument of the body.
  SmallVector<Input> inputs;
  SmallVector<Output> outputs;
  /// Has no terminator.
  std::unique_ptr<Block> body = std::make_unique<Block>();
  /// Appends to the body.
  ImplicitLocOpBuilder bodyBuilder;

private:
  void removeUnusedAxes();
};

/// Gives every axis `a` of `access` the number `numbers[a]`, or makes it a
/// unit.
void renumber(Access &access, ArrayRef<int> numbers);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_UTILS_SWEEPBUILDER_H
