//===- Passes.td - Passes from one dialect to another ------*- tablegen -*-===//

#ifndef EDGEWISE_CONVERSION_PASSES_TD
#define EDGEWISE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertEWToSweepPass : Pass<"convert-ew-to-sweep"> {
  let summary = "Lowers the named ops to `sweep.generic`";
  let description = [{
    Spells out what the named ops leave implicit: the checks of their operands'
    extents, broadcasting, conversions of element types, accumulation in a wider
    type, the mean's division and the 0 of a row without edges. Afterwards no
    `ew` op is left.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ewrt::EWRTDialect",
    "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::sweep::SweepDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def ConvertGraphsToRuntimePass
    : Pass<"convert-graphs-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Lowers `sweep.graph` and `sweep.index_bound` on buffers";
  let description = [{
    A graph is released after its last use. If its indices are `{ew.static}`
    arguments it gets a slot, under which a binding keeps it. If they are no
    arguments at all, it copies them, as their buffers may be reused.
  }];
  let dependentDialects = ["::mlir::ewrt::EWRTDialect"];
}

def ConvertEWRTToLLVMPass : Pass<"convert-ewrt-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lowers a whole module to the LLVM dialect";
  let description = [{
    `ewrt` ops, `memref.alloc` and `memref.dealloc` become calls into the
    runtime, each followed by a return if the call has failed. Upstream's
    patterns lower the rest. Expects lowered signatures and no `scf`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // EDGEWISE_CONVERSION_PASSES_TD
