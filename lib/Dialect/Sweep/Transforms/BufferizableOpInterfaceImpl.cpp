//===- BufferizableOpInterfaceImpl.cpp - Sweeps on buffers ----------------===//

#include "edgewise/Dialect/EW/Utils/Bufferization.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::sweep;

using mlir::ew::getBufferOperands;

static MemRefType getContiguousType(Operation *op) {
  return ew::getBufferType(op->getResult(0).getType());
}

/// Returns the buffer that the reshape `op` makes of `source`. That of a window
/// has the same rows, and so is the same window.
static MemRefType getViewType(Operation *op, Type source) {
  MemRefType type = getContiguousType(op);
  std::optional<Window> window = getWindow(source);
  if (!window)
    return type;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  strides.front() = window->rowStride;
  return MemRefType::Builder(type).setLayout(
      StridedLayoutAttr::get(op->getContext(), window->offset, strides));
}

namespace {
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
                                          const BufferizationOptions &options,
                                          const BufferizationState &state,
                                          SmallVector<Value> &stack) const {
    FailureOr<BufferLikeType> source =
        bufferization::getBufferType(op->getOperand(0), options, state, stack);
    if (failed(source))
      return failure();
    return cast<BufferLikeType>(getViewType(op, *source));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    MemRefType type = getViewType(op, operands->front().getType());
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
    std::optional<Window> window = getWindow(type);
    if (window)
      strides.front() = rewriter.getIndexAttr(window->rowStride);
    replaceOpWithNewBufferizedOp<memref::ReinterpretCastOp>(
        rewriter, op, type, operands->front(),
        rewriter.getIndexAttr(window ? window->offset : 0), sizes, strides);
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

/// What the body yields is written in place, into buffers from outside. So on
/// buffers the op has no results.
struct TiledModel
    : BufferizableOpInterface::ExternalModel<TiledModel, TiledOp> {
  AliasingOpOperandList getAliasingOpOperands(Operation *op, Value value,
                                              const AnalysisState &) const {
    Operation *yield = cast<TiledOp>(op).getBody()->getTerminator();
    return {{&yield->getOpOperand(cast<OpResult>(value).getResultNumber()),
             BufferRelation::Equivalent}};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto tiled = cast<TiledOp>(op);
    Operation *yield = tiled.getBody()->getTerminator();
    auto buffers = getBufferOperands(yield, rewriter, options, state);
    if (failed(buffers))
      return failure();
    rewriter.modifyOpInPlace(yield, [&] { yield->setOperands({}); });
    auto onBuffers =
        TiledOp::create(rewriter, op->getLoc(), TypeRange(), tiled.getGraph(),
                        tiled.getSize(), tiled.getOneDestination());
    rewriter.inlineRegionBefore(tiled.getRegion(), onBuffers.getRegion(),
                                onBuffers.getRegion().end());
    replaceOpWithBufferizedValues(rewriter, op, *buffers);
    return success();
  }
};

struct TiledYieldModel
    : BufferizableOpInterface::ExternalModel<TiledYieldModel, TiledYieldOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &) const {
    return {{op->getParentOp()->getResult(operand.getOperandNumber()),
             BufferRelation::Equivalent}};
  }

  bool mustBufferizeInPlace(Operation *, OpOperand &,
                            const AnalysisState &) const {
    return true;
  }

  /// Its parent does that.
  LogicalResult bufferize(Operation *, RewriterBase &,
                          const BufferizationOptions &,
                          BufferizationState &) const {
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
    TiledOp::attachInterface<TiledModel>(*context);
    TiledYieldOp::attachInterface<TiledYieldModel>(*context);
    GraphOp::attachInterface<ew::SameOpModel<GraphOp>>(*context);
    IndexBoundOp::attachInterface<ew::SameOpModel<IndexBoundOp>>(*context);
    MatmulOp::attachInterface<ew::FillerModel<MatmulOp>>(*context);
  });
}
