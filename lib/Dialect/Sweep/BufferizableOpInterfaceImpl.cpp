//===- BufferizableOpInterfaceImpl.cpp - Sweeps on buffers ----------------===//

#include "edgewise/Dialect/Sweep/Sweep.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::sweep;

/// Returns the operands of `op`, with buffers in place of tensors.
static FailureOr<SmallVector<Value>>
getBufferOperands(Operation *op, RewriterBase &rewriter,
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
/// For ops that read their tensors and return none.
template <typename Op>
struct ReaderModel
    : BufferizableOpInterface::ExternalModel<ReaderModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    rewriter.modifyOpInPlace(op, [&] { op->setOperands(*operands); });
    return success();
  }
};

struct GenericModel
    : DstBufferizableOpInterfaceExternalModel<GenericModel, GenericOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return !cast<GenericOp>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto generic = cast<GenericOp>(op);
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    auto onBuffers = GenericOp::create(rewriter, op->getLoc(), TypeRange(),
                                       *operands, generic.getProperties());
    rewriter.inlineRegionBefore(generic.getRegion(), onBuffers.getRegion(),
                                onBuffers.getRegion().end());
    replaceOpWithBufferizedValues(rewriter, op, onBuffers.getOutputs());
    return success();
  }
};
} // namespace

void sweep::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SweepDialect *) {
    GenericOp::attachInterface<GenericModel>(*context);
    GraphOp::attachInterface<ReaderModel<GraphOp>>(*context);
    IndexBoundOp::attachInterface<ReaderModel<IndexBoundOp>>(*context);
  });
}
