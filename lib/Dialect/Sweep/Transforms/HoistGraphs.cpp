//===- HoistGraphs.cpp - Moving graphs out of loops -----------------------===//
//
// The runtime groups edges once for each `sweep.graph` that it meets, so one in
// a loop would be grouped in every iteration. For each loop, from the inside
// out:
//
// 1. The pass finds the pure ops whose operands come from outside.
// 2. It moves out the graphs and the arithmetic on sizes. An op that touches a
//    tensor's elements must stay behind the checks that guard it.
//
//   scf.for ... {
//     %g = sweep.graph to %dst in %n
//     sweep.generic %g ...
//   }
//
// becomes
//
//   %g = sweep.graph to %dst in %n
//   scf.for ... {
//     sweep.generic %g ...
//   }
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_HOISTGRAPHSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;

static bool touchesNoElements(Operation *op, Region *) {
  return isPure(op) && op->getNumRegions() == 0 &&
         !isa<tensor::ExtractOp>(op) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

namespace {
struct HoistGraphsPass : sweep::impl::HoistGraphsPassBase<HoistGraphsPass> {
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
