//===- ProtectArguments.cpp - Arguments are never written -----------------===//

#include "edgewise/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ew {
#define GEN_PASS_DEF_PROTECTARGUMENTSPASS
#include "edgewise/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

namespace {
struct ProtectArgumentsPass
    : ew::impl::ProtectArgumentsPassBase<ProtectArgumentsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument argument : function.getArguments())
      if (isa<TensorType>(argument.getType()))
        function.setArgAttr(
            argument.getArgNumber(),
            bufferization::BufferizationDialect::kWritableAttrName,
            BoolAttr::get(&getContext(), false));
  }
};
} // namespace
