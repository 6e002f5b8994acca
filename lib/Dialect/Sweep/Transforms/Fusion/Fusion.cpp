//===- Fusion.cpp - Two sweeps that are about to become one ---------------===//

#include "Fusion.h"

#include "FusionAnalysis.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

OpResult Fusion::getProducedValue(unsigned input) const {
  return findProducer(fused.inputs[input].tensor);
}

GenericOp Fusion::commit() {
  for (const auto &[edges, loc] : unchecked) {
    ImplicitLocOpBuilder builder(loc, consumer);
    assignPlace(CheckOp::create(builder,
                                getOriginLocation(loc, "check indices"),
                                edges.buildGraph(builder)),
                fused.place);
  }
  for (Operation *dependent : llvm::reverse(dependents))
    dependent->moveAfter(consumer);
  return replaceWithSweep(consumer, fused);
}

GenericOp sweep::replaceWithSweep(GenericOp op, SweepBuilder &sweep) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  GenericOp built = sweep.build(builder);
  op.erase();
  return built;
}
