//===- Passes.td - Passes of the CPU back end --------------*- tablegen -*-===//

#ifndef EDGEWISE_CODEGEN_CPU_PASSES_TD
#define EDGEWISE_CODEGEN_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ScheduleCPUPass : Pass<"ew-schedule-cpu"> {
  let summary = "Chooses how each sweep runs on a CPU";
  let description = [{
    Gives each `sweep.generic` that has none a `#sweep.schedule`. It depends on
    the target, the feature extents and how often the graph is used, never on
    the number of nodes or edges.

    A row's accumulators all stay in registers if they take at most three
    quarters of them; wider rows are cut into tiles that take half. A graph that
    is used once by a reduction over narrow rows is not grouped.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "unsigned", "256",
           "The width of the target's vector registers: 128, 256 or 512">
  ];
}

def ConvertSweepToLoopsPass
    : Pass<"convert-sweep-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lowers scheduled sweeps on buffers to vectorised kernels";
  let description = [{
    Replaces each `sweep.generic` by an `ewrt` launch of private functions made
    of `scf` loops and `vector` ops. The runtime walks the graph and hands those
    kernels their tasks; they keep a tile of accumulators in registers while
    they pass over a row's edges.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ewrt::EWRTDialect",
    "::mlir::func::FuncDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def ExpandArithmeticPass : Pass<"ew-expand-arithmetic"> {
  let summary = "Expands the arithmetic that CPUs have no instructions for";
  let description = [{
    `exp`, `tanh` and `erf` of f32 become polynomials on whole vectors. f64 is
    narrowed to f16 and bf16 through f32, with one rounding. bf16 is converted
    by integer arithmetic and stored as i16: LLVM would call helpers that older
    C libraries lack, or use instructions that flush subnormals.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // EDGEWISE_CODEGEN_CPU_PASSES_TD
