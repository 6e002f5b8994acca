//===- LowerSweeps.h - What the lowerings of sweeps share -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_LOWERSWEEPS_H
#define EDGEWISE_LIB_CODEGEN_COMMON_LOWERSWEEPS_H

#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ew::codegen {

/// The name that a sweep's kernels begin with. Equal sweeps have the same, and
/// all but the first find their kernels built.
struct KernelName {
  std::string prefix;
  bool isBuilt;
};

/// Calls `lower` on each sweep of `module` that runs on the host, or on each
/// that does not, with the runtime's graph. Then erases it.
LogicalResult lowerSweeps(
    ModuleOp module, bool onHost,
    function_ref<void(sweep::GenericOp, Value graph, const KernelName &)>
        lower);

/// Returns the runtime's graph that `graph` has been cast from, or null.
Value findRuntimeGraph(Value graph);

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_LOWERSWEEPS_H
