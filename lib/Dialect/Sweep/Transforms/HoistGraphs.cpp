//===- HoistGraphs.cpp - Moving graphs out of loops -----------------------===//

#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::ew {
#define GEN_PASS_DEF_HOISTGRAPHSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

static bool touchesNoElements(Operation *op, Region *) {
  return isPure(op) && op->getNumRegions() == 0 &&
         !isa<tensor::ExtractOp>(op) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

namespace {
struct HoistGraphsPass : ew::impl::HoistGraphsPassBase<HoistGraphsPass> {
  void runOnOperation() override {
    getOperation()->walk([](LoopLikeOpInterface loop) {
      moveLoopInvariantCode(
          loop.getLoopRegions(),
          [&](Value value, Region *) {
            return loop.isDefinedOutsideOfLoop(value);
          },
          touchesNoElements,
          [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
    });
  }
};
} // namespace
