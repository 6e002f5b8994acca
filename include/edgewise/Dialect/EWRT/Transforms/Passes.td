//===- Passes.td - Passes of the ewrt dialect --------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EWRT_TRANSFORMS_PASSES_TD
#define EDGEWISE_DIALECT_EWRT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerSignaturesPass : Pass<"ew-lower-signatures", "::mlir::ModuleOp"> {
  let summary = "Gives public functions the runtime's calling convention";
  let description = [{
    Afterwards each public function `@f` is `@ew.f(%call: !ewrt.call)`. It reads
    its arguments with `ewrt.argument` and sets its results with `ewrt.result`.
    Scalars travel as memrefs of rank 0. The body of an `ewrt.parallel_do` gets
    the same convention, and keeps its name.
  }];
  let dependentDialects = [
    "::mlir::ewrt::EWRTDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

#endif // EDGEWISE_DIALECT_EWRT_TRANSFORMS_PASSES_TD
