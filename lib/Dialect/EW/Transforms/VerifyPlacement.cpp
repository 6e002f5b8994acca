//===- VerifyPlacement.cpp - Proving that no op reads across places -------===//
//
// A kernel that read another device's memory would crash, so this pass checks
// the work of `InsertTransforms.cpp`. It changes nothing. For each op:
//
// 1. It finds the place and the layout that the op runs in.
// 2. It compares each operand with those. Only `ew.transfer` may differ in its
//    place, and only `ew.relayout` in its layout.
//
// With %x on a GPU and %index on the host,
//
//   %0 = ew.gather %x, %index
//
// gives the error "runs on cuda:0, but its operand 1 is on cpu".
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Placement/KernelKeys.h"

namespace mlir::ew {
#define GEN_PASS_DEF_VERIFYPLACEMENTPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

static LogicalResult verifyPlace(Operation *op, Place place, const Twine &what,
                                 Place found) {
  if (found == place)
    return success();
  return op->emitOpError() << "runs on " << formatPlace(place) << ", but its "
                           << what << " is on " << formatPlace(found);
}

static LogicalResult verifyOperand(OpOperand &operand, const KernelKey &key) {
  Operation *op = operand.getOwner();
  Type type = operand.get().getType();
  if (auto graph = operand.get().getDefiningOp<sweep::GraphOp>())
    return verifyPlace(op, key.place, "graph", getKey(graph).place);
  if (!isa<TensorType>(type))
    return success();
  std::string name = "operand " + std::to_string(operand.getOperandNumber());
  std::optional<Layout> layout = getLayout(getRequiredType(operand, type, key));
  if (layout != getLayout(type))
    return op->emitOpError() << "runs in " << stringifyLayout(*layout)
                             << ", but its " << name << " is " << type;
  return verifyPlace(op, key.place, name, getPlace(type));
}

/// Where types are declared, upstream's verifiers have compared them.
static LogicalResult verifyOperands(Operation *op) {
  if (isa<CallOp, ConvertOp>(op))
    return op->emitOpError("may read across places; it is what "
                           "--ew-insert-transforms replaces");
  if (Site site = getTraits(op).site;
      site == Site::Nowhere || site == Site::AsDeclared)
    return success();
  KernelKey key = getKey(op);
  for (OpOperand &operand : op->getOpOperands())
    if (failed(verifyOperand(operand, key)))
      return failure();
  for (OpResult result : op->getResults())
    if (isa<TensorType>(result.getType()) &&
        failed(verifyPlace(op, key.place,
                           "result " + Twine(result.getResultNumber()),
                           getPlace(result.getType()))))
      return failure();
  return success();
}

namespace {
struct VerifyPlacementPass
    : ew::impl::VerifyPlacementPassBase<VerifyPlacementPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (failed(verifyOperands(op)))
        signalPassFailure();
    });
    markAllAnalysesPreserved();
  }
};
} // namespace
