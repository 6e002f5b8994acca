//===- CPUSweepKernels.h - The kernels that a sweep becomes -----*- C++ -*-===//
//
// Each function fills in a kernel for the task of `Runtime/ABI.h` that it
// names. In a stage of a `sweep.tiled`, an `EwrtStageTask` stands for the tasks
// of dense loops and of consecutive edges.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_CODEGEN_CPU_CPUSWEEPKERNELS_H
#define EDGEWISE_LIB_CODEGEN_CPU_CPUSWEEPKERNELS_H

#include "CPUKernel.h"

namespace mlir::ew::cpu {

/// `EwrtDenseTask`: the whole body of a sweep without a graph. A point of the
/// task is a block or one step of the first axis, or everything if threads
/// share neither.
void buildDenseKernel(CPUKernel &kernel);

/// `EwrtBlockTask`: a block of a reduction over all edges.
void buildBlockKernel(CPUKernel &kernel);

/// `EwrtEdgesTask`: the whole body, for each edge on its own.
void buildEdgesKernel(CPUKernel &kernel);

/// `EwrtRowsTask`: the whole body, for each row.
void buildRowsKernel(CPUKernel &kernel);

/// `EwrtPartTask`: one pass over a part of a long row.
void buildPartKernel(CPUKernel &kernel, unsigned pass);

/// `EwrtLongRow`: combines what that pass gave for the parts.
void buildCombineKernel(CPUKernel &kernel, unsigned pass);

/// `EwrtRangeTask`: sets the accumulators in the output to their identity.
void buildStartKernel(CPUKernel &kernel);

/// `EwrtBatchTask`: reduces edges into those accumulators.
void buildAccumulateKernel(CPUKernel &kernel);

/// `EwrtRangeTask`: turns those accumulators into results.
void buildFinishKernel(CPUKernel &kernel);

} // namespace mlir::ew::cpu

#endif // EDGEWISE_LIB_CODEGEN_CPU_CPUSWEEPKERNELS_H
