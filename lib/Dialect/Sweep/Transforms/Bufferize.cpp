//===- Bufferize.cpp - Buffers in the memory of their places --------------===//
//
// This is upstream's one-shot bufferization, with two choices:
//
// 1. Every buffer is contiguous, also at a function's boundary, since kernels
//    and the runtime know no strides.
// 2. A tensor's place becomes its buffer's memory space.
//
//   %empty = tensor.empty(%n) : tensor<?xf32, #ew.data<place = "cuda:0">>
//   %y = sweep.generic ins(%x) outs(%empty)
//
// becomes
//
//   %y = memref.alloc(%n) : memref<?xf32, #ew.data<place = "cuda:0">>
//   sweep.generic ins(%x) outs(%y)
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/Utils/Bufferization.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::bufferization;

namespace {
struct BufferizePass : sweep::impl::BufferizePassBase<BufferizePass> {
  void runOnOperation() override {
    OneShotBufferizationOptions options;
    options.allowReturnAllocsFromLoops = true;
    options.bufferizeFunctionBoundaries = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    options.defaultMemorySpaceFn = [](TensorType type) {
      return ew::getBufferType(type).getMemorySpace();
    };
    options.unknownTypeConverterFn = [](TensorType type, Attribute space,
                                        const BufferizationOptions &) {
      return getMemRefTypeWithStaticIdentityLayout(type, space);
    };
    BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      signalPassFailure();
  }
};
} // namespace
