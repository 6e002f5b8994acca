//===- ContractionEpilogue.cpp - Elementwise work after a matmul ----------===//
//
// Lets a matmul apply a bias or an activation while its tile is in registers.
//
//   %z = sweep.generic ins(%x, %w) { mulf, fold }
//   %h = sweep.generic ins(%z, %bias) { addf, select }
//
// becomes
//
//   %h = sweep.generic ins(%x, %w, %bias) { mulf, fold, addf, select }
//
// The result must stay a dense sweep of the same shape, since only that is
// tiled as a matmul on a CPU, and given to cuBLAS on a GPU.
//
//===----------------------------------------------------------------------===//

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "FusionUtils.h"
#include "StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

Refusal sweep::planContractionEpilogue(Fusion &fusion, unsigned input) {
  GenericOp consumer = fusion.consumer;
  SweepBuilder &fused = fusion.fused;
  OpResult result = fusion.getProducedValue(input);
  auto producer = cast<GenericOp>(result.getOwner());
  if (!isMatmul(producer))
    return "it is not the result of a dense matmul";
  if (fused.edges && (fused.edges->source || fused.edges->destination ||
                      getRequiredTraversal(consumer) != Traversal::Edges ||
                      failed(convertToDenseSweep(fused))))
    return "it is the result of a matmul, and its reader gathers or reduces";
  if (hasFolds(consumer) && !isMatmul(consumer))
    return "it is the result of a matmul, and its reader sums along features";

  if (producer->getBlock() != consumer->getBlock() ||
      producer.getNumResults() != 1 || getReaders(result).size() != 1 ||
      llvm::count_if(fused.inputs, [&](const SweepBuilder::Input &other) {
        return findProducer(other.tensor) == result;
      }) != 1)
    return "it is the result of a matmul, and is read more than once";
  if (isStatic(result) != isStatic(consumer.getResult(0)))
    return "it is static, so it is computed once for all calls";

  const auto &[tensor, access] = fused.inputs[input];
  if (tensor != result || access.getAxisSet() != fused.getFreeAxes() ||
      access.stretch.any() || !access.isAscending())
    return "it is the result of a matmul, and its reader has another shape";
  return planInlining(fusion, input);
}
