//===- EdgeLoop.h - A loop with several edges in flight ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CUDA_EDGELOOP_H
#define EDGEWISE_LIB_CODEGEN_CUDA_EDGELOOP_H

#include "Codegen/Common/BodyEmitter.h"
#include "GPUKernel.h"

namespace mlir::ew::cuda {

/// The edges at every `stride`th position of `[begin, end)`.
struct EdgeRange {
  Value begin, end, stride;
  /// Loads the source, the edge's number and the destination at a position, as
  /// i32. Each may be null, if the kernel need not load it. The position may be
  /// up to `kEwrtLookahead` steps past the end, where any value will do.
  function_ref<std::array<Value, 3>(Value position)> loadIndices;
};

/// Builds one pass of the sweep over `edges`, and binds its reductions in
/// `row`.
void buildEdgeLoop(GPUKernel &kernel, codegen::BodyEmitter &row, unsigned pass,
                   const EdgeRange &edges);

} // namespace mlir::ew::cuda

#endif // EDGEWISE_LIB_CODEGEN_CUDA_EDGELOOP_H
