//===- BufferizableOpInterfaceImpl.cpp - Sweeps on buffers ----------------===//

#include "edgewise/Dialect/Sweep/Sweep.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

static MemRefType getContiguousType(Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  return MemRefType::get(type.getShape(), type.getElementType());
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

/// An iota has a buffer only in name: nothing allocates, reads or writes it.
struct IotaModel : BufferizableOpInterface::ExternalModel<IotaModel, IotaOp> {
  bool isWritable(Operation *, Value, const AnalysisState &) const {
    return false;
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &,
                          BufferizationState &) const {
    replaceOpWithNewBufferizedOp<IotaOp>(rewriter, op, getContiguousType(op),
                                         op->getOperands());
    return success();
  }
};

struct ReshapeModel
    : BufferizableOpInterface::ExternalModel<ReshapeModel, ReshapeOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return false;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &,
                                      const AnalysisState &) const {
    return {{op->getResult(0), BufferRelation::Unknown}};
  }

  FailureOr<BufferLikeType> getBufferType(Operation *op, Value,
                                          const BufferizationOptions &,
                                          const BufferizationState &,
                                          SmallVector<Value> &) const {
    return cast<BufferLikeType>(getContiguousType(op));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    MemRefType type = getContiguousType(op);
    SmallVector<OpFoldResult> sizes(type.getRank()), strides(type.getRank());
    Value stride = arith::ConstantIndexOp::create(rewriter, op->getLoc(), 1);
    for (int64_t axis : llvm::reverse(llvm::seq(type.getRank()))) {
      Value extent = (*operands)[1 + axis];
      sizes[axis] =
          type.isDynamicDim(axis) ? extent : getAsOpFoldResult(extent);
      bool isStatic =
          ShapedType::isStaticShape(type.getShape().drop_front(axis + 1));
      strides[axis] = isStatic ? getAsOpFoldResult(stride) : stride;
      stride =
          rewriter.createOrFold<arith::MulIOp>(op->getLoc(), stride, extent);
    }
    replaceOpWithNewBufferizedOp<memref::ReinterpretCastOp>(
        rewriter, op, type, operands->front(), rewriter.getIndexAttr(0), sizes,
        strides);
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
    IotaOp::attachInterface<IotaModel>(*context);
    ReshapeOp::attachInterface<ReshapeModel>(*context);
    GraphOp::attachInterface<ReaderModel<GraphOp>>(*context);
    IndexBoundOp::attachInterface<ReaderModel<IndexBoundOp>>(*context);
  });
}
