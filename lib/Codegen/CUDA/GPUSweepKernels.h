//===- GPUSweepKernels.h - A sweep's kernels on a GPU -----------*- C++ -*-===//
//
// Each function fills in a kernel that `EwrtGpuSweep` names.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CODEGEN_CUDA_GPUSWEEPKERNELS_H
#define EDGEWISE_LIB_CODEGEN_CUDA_GPUSWEEPKERNELS_H

#include "GPUKernel.h"

namespace mlir::ew::cuda {

/// The whole body of a sweep without a graph.
void buildDenseKernel(GPUKernel &kernel);

/// The same, for one that reads an input across its memory.
void buildTranspositionKernel(GPUKernel &kernel);

/// Builds how many threads that kernel can use.
Value countTranspositionThreads(LoopBuilder &b, const FeatureSpace &space,
                                ValueRange extents);

/// The whole body, for each edge on its own.
void buildEdgesKernel(GPUKernel &kernel);

/// Reduces all edges into some states.
void buildBlockKernel(GPUKernel &kernel);

/// Combines those into fewer or, if into one, ends the sweep.
void buildMergeKernel(GPUKernel &kernel);

/// The whole body for each row that is not long, and the first pass over each
/// part of the others.
void buildRowsKernel(GPUKernel &kernel);

/// A later pass over each part.
void buildPartKernel(GPUKernel &kernel, unsigned pass);

/// Combines what a pass gave. The last pass's also ends the rows.
void buildCombineKernel(GPUKernel &kernel, unsigned pass);

} // namespace mlir::ew::cuda

#endif // EDGEWISE_LIB_CODEGEN_CUDA_GPUSWEEPKERNELS_H
