//===- Analysis.h - Facts about a sweep's body ------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_ANALYSIS_H
#define EDGEWISE_DIALECT_SWEEP_ANALYSIS_H

#include "edgewise/Dialect/Sweep/Sweep.h"

#include <bitset>

namespace mlir::sweep {

using AxisSet = std::bitset<kMaxAxes>;

/// Returns the feature axes that index an operand.
AxisSet getAxes(AccessAttr access);

/// The feature axes along which each value of a sweep's body varies.
class AxisAnalysis {
public:
  explicit AxisAnalysis(GenericOp op);

  AxisSet getAxes(Value value) const { return axes.lookup(value); }

private:
  DenseMap<Value, AxisSet> axes;
};

/// Returns the results of the op's sweeps that are reductions, in order.
SmallVector<OpResult> getReductions(GenericOp op);

/// Returns whether `op` may visit its edges in the given way.
bool supportsTraversal(GenericOp op, Traversal traversal);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_ANALYSIS_H
