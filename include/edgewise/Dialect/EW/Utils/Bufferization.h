//===- Bufferization.h - Shared bufferization models ------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_UTILS_BUFFERIZATION_H
#define EDGEWISE_DIALECT_EW_UTILS_BUFFERIZATION_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

namespace mlir::ew {

/// Returns the contiguous memref for a tensor. Its memory space is the tensor's
/// place, unless that is the host.
MemRefType getBufferType(Type tensor);

/// Returns the operands of `op`, with buffers in place of tensors.
FailureOr<SmallVector<Value>>
getBufferOperands(Operation *op, RewriterBase &rewriter,
                  const bufferization::BufferizationOptions &options,
                  const bufferization::BufferizationState &state);

/// For ops that only read their tensors, and allocate any that they return.
template <typename Model, typename Op>
struct ReaderModel
    : bufferization::BufferizableOpInterface::ExternalModel<Model, Op> {
  using State = bufferization::AnalysisState;

  bool bufferizesToAllocation(Operation *, Value) const { return true; }
  bool bufferizesToMemoryRead(Operation *, OpOperand &, const State &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &, const State &) const {
    return false;
  }
  bufferization::AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                                     const State &) const {
    return {};
  }
};

/// A `ReaderModel` for an op that stays the same op on buffers.
template <typename Op>
struct SameOpModel : ReaderModel<SameOpModel<Op>, Op> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const bufferization::BufferizationOptions &options,
                          bufferization::BufferizationState &state) const {
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    Operation *copy = op->clone();
    copy->setOperands(*operands);
    for (Value result : copy->getResults())
      if (isa<TensorType>(result.getType()))
        result.setType(ew::getBufferType(result.getType()));
    bufferization::replaceOpWithBufferizedValues(
        rewriter, op, rewriter.insert(copy)->getResults());
    return success();
  }
};

/// For an op that overwrites its last operand, and returns it if that is a
/// tensor.
template <typename Op>
struct FillerModel
    : bufferization::DstBufferizableOpInterfaceExternalModel<FillerModel<Op>,
                                                             Op> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const bufferization::AnalysisState &) const {
    return !cast<Op>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const bufferization::BufferizationOptions &options,
                          bufferization::BufferizationState &state) const {
    auto operands = getBufferOperands(op, rewriter, options, state);
    if (failed(operands))
      return failure();
    Op::create(rewriter, op->getLoc(), TypeRange(), *operands,
               cast<Op>(op).getProperties());
    bufferization::replaceOpWithBufferizedValues(rewriter, op,
                                                 operands->back());
    return success();
  }
};

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_UTILS_BUFFERIZATION_H
