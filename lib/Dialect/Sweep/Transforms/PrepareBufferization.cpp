//===- PrepareBufferization.cpp - What bufferization must respect ---------===//
//
// 1. Arguments are marked as not writable, since they are the caller's memory.
// 2. Each sweep gets its own `tensor.empty`, right before it. CSE has merged
//    those, and a shared one would be allocated early and then copied.
// 3. A slice would become a strided view. Sweeps can read one that is a window
//    of each row, and any other is copied.
//
//   %slice = tensor.extract_slice %x[0, 1] [4, 2] [1, 2]
//
// becomes
//
//   %view = tensor.extract_slice %x[0, 1] [4, 2] [1, 2]
//   %slice = bufferization.alloc_tensor() copy(%view)
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Slices.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_PREPAREBUFFERIZATIONPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;

namespace {
struct PrepareBufferizationPass
    : sweep::impl::PrepareBufferizationPassBase<PrepareBufferizationPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument argument : function.getArguments())
      if (isa<TensorType>(argument.getType()))
        function.setArgAttr(
            argument.getArgNumber(),
            bufferization::BufferizationDialect::kWritableAttrName,
            BoolAttr::get(&getContext(), false));

    function.walk([](DestinationStyleOpInterface op) {
      for (OpOperand &output : op.getDpsInitsMutable()) {
        auto empty = output.get().getDefiningOp<tensor::EmptyOp>();
        if (!empty)
          continue;
        // What leaves a tile is allocated outside it.
        Operation *writer = op;
        if (auto tiled = dyn_cast<sweep::TiledOp>(op->getParentOp());
            tiled && !tiled->isAncestor(empty))
          writer = tiled;
        output.set(OpBuilder(writer).clone(*empty)->getResult(0));
        if (empty->use_empty())
          empty.erase();
      }
    });

    function.walk([](tensor::ExtractSliceOp slice) {
      if (sweep::isReadInPlace(slice))
        return;
      ImplicitLocOpBuilder builder(slice.getLoc(), slice->getNextNode());
      auto copy = bufferization::AllocTensorOp::create(builder, slice.getType(),
                                                       ValueRange(), slice);
      slice.getResult().replaceAllUsesExcept(copy, copy);
    });
  }
};
} // namespace
