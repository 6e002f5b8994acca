//===- BodyAnalysis.h - Facts about a sweep ---------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_ANALYSIS_BODYANALYSIS_H
#define EDGEWISE_DIALECT_SWEEP_ANALYSIS_BODYANALYSIS_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"

#include <bitset>

namespace mlir::sweep {

using AxisSet = std::bitset<kMaxAxes>;

/// In a list of axes, stands for an extent of 1 that no axis indexes.
constexpr int kUnit = -1;

/// An `AccessAttr` in a form that can be edited.
struct Access {
  Access(Domain domain, ArrayRef<int> axes, AxisSet stretch = {})
      : domain(domain), axes(axes), stretch(stretch) {}
  explicit Access(AccessAttr attribute);

  /// Returns the access whose features are the first `numAxes` axes.
  static Access getIdentity(Domain domain, int numAxes);

  AccessAttr getAttr(MLIRContext *context, unsigned numAxes) const;
  AxisSet getAxisSet() const;
  bool isAscending() const;
  unsigned getNumRowAxes() const { return domain == Domain::Uniform ? 0 : 1; }
  bool operator==(const Access &other) const = default;

  Domain domain;
  /// The sweep's axis for each of the operand's feature axes.
  SmallVector<int> axes;
  AxisSet stretch;
};

/// Returns whether an array in `domain` has a row for each edge.
inline bool isPerEdge(Domain domain) {
  return domain == Domain::Edge || domain == Domain::Slot;
}

/// Returns whether `op` is a constant or an elementwise op, on scalars.
bool isScalarArithmetic(Operation *op);

/// What each value of a sweep's body varies with.
class BodyAnalysis {
public:
  explicit BodyAnalysis(GenericOp op);

  AxisSet getAxes(Value value) const { return facts.lookup(value).axes; }

  /// Returns whether `value` differs among the edges that are reduced together.
  bool variesByEdge(Value value) const { return facts.lookup(value).varies; }

  /// Returns how many passes over the edges must end before `value` is known.
  unsigned getNumPassesBefore(Value value) const {
    return facts.lookup(value).numPasses;
  }

  /// Returns how many passes the reductions and the per-edge outputs need.
  unsigned getNumPasses() const { return numPasses; }

  /// Returns the axes that outputs have.
  AxisSet getFreeAxes() const { return freeAxes; }
  AxisSet getFoldedAxes() const { return foldedAxes; }

private:
  struct Facts {
    AxisSet axes;
    bool varies = false;
    unsigned numPasses = 0;
  };

  DenseMap<Value, Facts> facts;
  unsigned numPasses = 0;
  AxisSet freeAxes;
  AxisSet foldedAxes;
};

/// Returns the simplest way in which `op` can visit its edges; never `Direct`.
Traversal getRequiredTraversal(GenericOp op);

bool supportsTraversal(GenericOp op, Traversal traversal);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_ANALYSIS_BODYANALYSIS_H
