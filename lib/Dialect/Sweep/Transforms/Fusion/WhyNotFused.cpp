//===- WhyNotFused.cpp - Telling users why sweeps stay apart --------------===//
//
// When fusion has ended, every pair that is left has been refused. This asks
// the rules about each pair once more, and keeps their answers for `--explain`.
// The reasons themselves are in the files of the rules.
//
//===----------------------------------------------------------------------===//

#include "WhyNotFused.h"

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "StoreOrRecompute.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "mlir/Analysis/SliceAnalysis.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// The rules apply in a fixed order, so a later one may allow an earlier one.
constexpr Refusal kTooLate = "they could be fused only after fusion had ended";

/// Returns why `reader` has not taken in the sweep that gives `result`.
static Refusal findRefusal(OpResult result, Operation *reader) {
  auto producer = cast<GenericOp>(result.getOwner());
  auto consumer = dyn_cast<GenericOp>(reader);
  if (!consumer)
    return isa<OffsetSizeAndStrideOpInterface>(reader)
               ? "a slice or a concatenation reads it"
               : "an op that is no sweep reads it";
  if (!isFusable(producer) || !isFusable(consumer))
    return "one of the two has a schedule already";

  if (llvm::any_of(getOrigins(producer.getLoc()), [](const Origin &origin) {
        return origin.opName == kTranspositionName;
      }))
    return "it is transposed once, so that its reader can load whole vectors";

  auto plan = isGrouped(producer)  ? planProducerMerge
              : isMatmul(producer) ? planContractionEpilogue
                                   : planRematerialization;
  Fusion fusion(consumer);
  for (unsigned input : llvm::seq<unsigned>(fusion.fused.inputs.size())) {
    if (fusion.getProducedValue(input) != result)
      continue;
    Fusion attempt(consumer);
    if (Refusal refusal = plan(attempt, input); !refusal.empty())
      return refusal;
  }
  return kTooLate;
}

static std::string explainStorage(OpResult result, Refusal commonReason) {
  // Use lists are in no particular order, and the reasons should be.
  SmallVector<Refusal> reasons;
  for (Operation *reader : getReaders(result))
    if (!isa<func::ReturnOp>(reader))
      reasons.push_back(commonReason.empty() ? findRefusal(result, reader)
                                             : commonReason);
  llvm::sort(reasons);
  reasons.erase(llvm::unique(reasons), reasons.end());
  return llvm::join(reasons, "; ");
}

/// Returns the nearest earlier sibling that `op` does not depend on.
static GenericOp findSibling(GenericOp op) {
  SetVector<Operation *> needed;
  BackwardSliceOptions options;
  options.omitBlockArguments = true;
  if (failed(getBackwardSlice(op, &needed, options)))
    return nullptr;
  for (Operation *earlier = op->getPrevNode(); earlier;
       earlier = earlier->getPrevNode())
    if (auto sibling = dyn_cast<GenericOp>(earlier);
        sibling && areSiblings(op, sibling) && !needed.contains(sibling))
      return sibling;
  return nullptr;
}

void sweep::recordWhyNotFused(func::FuncOp function, Refusal commonReason,
                              bool emitsRemarks) {
  SmallVector<GenericOp> ops;
  function.walk([&](GenericOp op) { ops.push_back(op); });

  for (auto [number, op] : llvm::enumerate(ops)) {
    FusionRecord record = {static_cast<int64_t>(number)};
    for (OpResult result : op.getResults())
      record.whyStored.push_back(explainStorage(result, commonReason));
    if (GenericOp sibling =
            commonReason.empty() && isFusable(op) ? findSibling(op) : nullptr) {
      Fusion fusion(op);
      Refusal refusal = planSiblingMerge(fusion, sibling);
      record.sibling = llvm::find(ops, sibling) - ops.begin();
      record.whyApart = refusal.empty() ? kTooLate : refusal;
    }

    if (emitsRemarks) {
      for (const std::string &reason : record.whyStored)
        if (!reason.empty())
          emitRemark(op.getLoc()) << "stored: " << reason;
      if (record.sibling)
        emitRemark(op.getLoc()) << "apart from a sibling: " << record.whyApart;
    }
    op->setLoc(withFusionRecord(op.getLoc(), record));
  }
}
