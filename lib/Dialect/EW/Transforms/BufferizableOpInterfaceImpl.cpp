//===- BufferizableOpInterfaceImpl.cpp - Transfers on buffers -------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::ew;

MemRefType ew::getBufferType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  Place place = getPlace(type);
  return MemRefType::get(
      type.getShape(), type.getElementType(), MemRefLayoutAttrInterface(),
      place == kHost ? nullptr
                     : DataAttr::get(type.getContext(), std::nullopt, place));
}

FailureOr<SmallVector<Value>>
ew::getBufferOperands(Operation *op, RewriterBase &rewriter,
                      const BufferizationOptions &options,
                      const BufferizationState &state) {
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : operands) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
    if (failed(buffer))
      return failure();
    operand = *buffer;
  }
  return operands;
}

namespace {
struct TransferModel : ReaderModel<TransferModel, TransferOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    MemRefType type = ew::getBufferType(op->getResult(0).getType());
    SmallVector<Value> extents;
    for (int64_t axis : llvm::seq(type.getRank()))
      if (type.isDynamicDim(axis))
        extents.push_back(
            memref::DimOp::create(builder, operands->front(), axis));
    Value target = memref::AllocOp::create(builder, type, extents);
    memref::CopyOp::create(builder, operands->front(), target);
    replaceOpWithBufferizedValues(rewriter, op, target);
    return success();
  }
};
} // namespace

void ew::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EWDialect *) {
    TransferOp::attachInterface<TransferModel>(*context);
  });
}
