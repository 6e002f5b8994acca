//===- PrepareBufferization.cpp - What bufferization must respect ---------===//

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ew {
#define GEN_PASS_DEF_PREPAREBUFFERIZATIONPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

namespace {
struct PrepareBufferizationPass
    : ew::impl::PrepareBufferizationPassBase<PrepareBufferizationPass> {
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
        output.set(OpBuilder(op).clone(*empty)->getResult(0));
        if (empty->use_empty())
          empty.erase();
      }
    });

    function.walk([](tensor::ExtractSliceOp slice) {
      ImplicitLocOpBuilder builder(slice.getLoc(), slice->getNextNode());
      auto copy = bufferization::AllocTensorOp::create(builder, slice.getType(),
                                                       ValueRange(), slice);
      slice.getResult().replaceAllUsesExcept(copy, copy);
    });
  }
};
} // namespace
