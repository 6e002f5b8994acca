//===- StoreInSweepOrder.cpp - Static edge values in CSR order ------------===//
//
// A grouped sweep reads a per-edge input at random, through the edge's number.
// If the graph and that input are static, a copy in the order of the grouping
// is made once, and is then read from first to last:
//
//   sweep.generic %g ins(%weights at edge, ...)
//
// becomes
//
//   %sorted = sweep.generic %g ins(%weights at edge) outs(... at slot)
//   sweep.generic %g ins(%sorted at slot, ...)
//
//===----------------------------------------------------------------------===//

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// A wider row is a cache line of its own, wherever it lies.
constexpr int64_t kMaxReorderedRowBytes = 32;

GenericOp sweep::storeInSweepOrder(GenericOp op) {
  if (getRequiredTraversal(op) != Traversal::Grouped ||
      !isStatic(op.getGraph()) || isStatic(op.getResult(0)))
    return nullptr;
  SweepBuilder sweep(op);
  for (SweepBuilder::Input &input : sweep.inputs) {
    if (input.access.domain != Domain::Edge || !isStatic(input.tensor) ||
        getRowBytes(input.tensor).value_or(INT64_MAX) > kMaxReorderedRowBytes)
      continue;
    ImplicitLocOpBuilder builder(
        getOriginLocation(op.getLoc(), "reorder edges"), op);
    SweepBuilder copy = createFeatureSweep(builder, input.tensor, *sweep.edges);
    copy.place = sweep.place;
    input.tensor = copy.buildWithResult(
        builder, copy.addInput(input.tensor, Domain::Edge), Domain::Slot);
    input.access.domain = Domain::Slot;
    return replaceWithSweep(op, sweep);
  }
  return nullptr;
}
