//===- CostModel.h - How long kernels and transfers take --------*- C++ -*-===//
//
// `docs/places.md` states this model. All times are in nanoseconds.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_PLACEMENT_COSTMODEL_H
#define EDGEWISE_LIB_PLACEMENT_COSTMODEL_H

#include "edgewise/Dialect/Sweep/Analysis/SizeEstimates.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Placement/Machine.h"

namespace mlir::ew {

using sweep::SizeEstimates;

/// Returns the scalar operations of one run of `op`.
double countOperations(sweep::GenericOp op, const SizeEstimates &sizes);

class CostModel {
public:
  CostModel(const Machine &machine, const SizeEstimates &sizes)
      : machine(machine), sizes(sizes) {}

  // Each is for a whole call: a loop's iterations count, and static work counts
  // once in all of a binding's calls.

  double getKernelTime(Operation *op, Place place) const;
  /// Is the same between any two places.
  double getTransferTime(Value tensor) const;
  double getGroupingTime(Value graph, Place place) const;

private:
  double getFrequency(Value value) const;

  const Machine &machine;
  const SizeEstimates &sizes;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_PLACEMENT_COSTMODEL_H
