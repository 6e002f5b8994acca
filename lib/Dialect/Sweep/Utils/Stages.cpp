//===- Stages.cpp - Whether a pass has come too late ----------------------===//

#include "edgewise/Dialect/Sweep/Utils/Stages.h"

#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

LogicalResult sweep::verifyOnTensors(Operation *root, StringRef passName) {
  WalkResult result = root->walk([&](DestinationStyleOpInterface op) {
    if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return WalkResult::advance();
    op->emitOpError() << "is on buffers, but --" << passName
                      << " must come before bufferization";
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}
