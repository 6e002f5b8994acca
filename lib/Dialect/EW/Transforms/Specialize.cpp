//===- Specialize.cpp - Fixing the feature extents of arguments -----------===//
//
// A kernel is much faster if it knows the width of a row. The number of rows
// changes with every batch, so that stays dynamic.
//
// 1. Each argument's example is checked against its type.
// 2. The example is recorded as `ew.example`, for the choice of devices.
// 3. The argument takes the example's feature extents, and is cast back for its
//    users. Lowering looks through that cast.
//
// With `shapes=100x64`,
//
//   func.func @main(%x: tensor<?x?xf32>)
//
// becomes
//
//   func.func @main(%x: tensor<?x64xf32> {ew.example = array<i64: 100, 64>})
//     %0 = tensor.cast %x : tensor<?x64xf32> to tensor<?x?xf32>
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ew {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

/// Parses `100x64` or `scalar`.
static FailureOr<SmallVector<int64_t>> parseShape(StringRef text) {
  SmallVector<int64_t> shape;
  if (text == "scalar")
    return shape;
  for (StringRef extent : llvm::split(text, 'x'))
    if (extent.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return failure();
  return shape;
}

static LogicalResult specialize(BlockArgument argument, StringRef text,
                                bool fixesFeatures) {
  if (int64_t value = 0;
      text.starts_with('=') && !text.drop_front().getAsInteger(10, value)) {
    ew::setExample(argument, value);
    text = "scalar";
  }
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  FailureOr<SmallVector<int64_t>> shape = parseShape(text);
  if (failed(shape) ||
      failed(verifyCompatibleShape(type ? type.getShape() : ArrayRef<int64_t>(),
                                   *shape)))
    return emitError(argument.getLoc())
           << "argument " << argument.getArgNumber() << " is "
           << argument.getType() << ", so it cannot have the shape " << text;
  if (!type || type.getRank() == 0)
    return success();

  ew::setExample(argument, *shape);
  shape->front() = type.getDimSize(0);
  if (!fixesFeatures || type.getShape() == ArrayRef(*shape))
    return success();
  argument.setType(type.clone(*shape));
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  auto cast =
      tensor::CastOp::create(builder, argument.getLoc(), type, argument);
  argument.replaceAllUsesExcept(cast, cast);
  return success();
}

namespace {
struct SpecializePass : ew::impl::SpecializePassBase<SpecializePass> {
  using Base::Base;

  void runOnOperation() override {
    auto function = getOperation().lookupSymbol<func::FuncOp>(entry);
    if (!function || function.isExternal() ||
        function.getNumArguments() != shapes.size()) {
      emitError(getOperation().getLoc())
          << "there is no function @" << entry << " with a body and "
          << shapes.size() << " arguments";
      return signalPassFailure();
    }
    for (auto [argument, shape] : llvm::zip(function.getArguments(), shapes))
      if (failed(specialize(argument, shape, fixesFeatures)))
        return signalPassFailure();
    function.setType(function.getFunctionType().clone(
        function.front().getArgumentTypes(), function.getResultTypes()));
  }
};
} // namespace
