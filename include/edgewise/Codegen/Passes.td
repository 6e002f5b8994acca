//===- Passes.td - Passes of the back ends -----------------*- tablegen -*-===//

#ifndef EDGEWISE_CODEGEN_PASSES_TD
#define EDGEWISE_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def ScheduleCPUPass : Pass<"ew-schedule-cpu"> {
  let summary = "Chooses how each sweep runs on a CPU";
  let description = [{
    Gives each sweep on the host that has none a `#sweep.schedule`. It depends on
    the target, the feature extents and how often the graph is used, never on
    the number of nodes or edges.

    A row's accumulators all stay in registers if they take at most three
    quarters of them; wider rows are cut into tiles that take half. A graph that
    is used once by a reduction over narrow rows is not grouped.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "unsigned", "256",
           "The width of the target's vector registers: 128, 256 or 512">,
    Option<"vectorRegisters", "vector-registers", "unsigned", "0",
           "How many it has; by default, 32 of 512 bits or 16 narrower ones">
  ];
}

def ConvertSweepToLoopsPass
    : Pass<"convert-sweep-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lowers scheduled sweeps on buffers to vectorised kernels";
  let description = [{
    Replaces each sweep on the host by an `ewrt` launch of private functions made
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

def ExtractMatmulsPass : Pass<"sweep-extract-matmuls"> {
  let summary = "Leaves a GPU's matrix products to cuBLAS";
  let description = [{
    Where a sweep that is assigned to a GPU multiplies two stored matrices, that
    becomes a `sweep.matmul`, which the rest of the sweep reads. A small product
    that leads to an extremum stays, since a gradient that computes it again
    must get the same bits.
  }];
  let dependentDialects = ["::mlir::sweep::SweepDialect"];
}

def ScheduleCUDAPass : Pass<"ew-schedule-cuda"> {
  let summary = "Chooses how each sweep runs on a GPU";
  let description = [{
    Gives each sweep on a GPU that has none a `#sweep.schedule`. A thread takes
    up to 16 bytes of a row's features, and a row as few threads as cover it, so
    that narrow rows share a warp.
  }];
}

def ConvertSweepToGPUPass : Pass<"convert-sweep-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Lowers scheduled sweeps on a GPU's buffers to kernels";
  let description = [{
    Replaces each such sweep by an `ewrt.gpu_sweep` of functions in one
    `gpu.module`. They loop over whatever work their grid does not cover, and
    take any block size that is a multiple of the warp size.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ewrt::EWRTDialect",
    "::mlir::gpu::GPUDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::NVVM::NVVMDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def ConvertKernelsToNVVMPass
    : Pass<"convert-kernels-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers a `gpu.module` to the NVVM and LLVM dialects";
  let description = [{
    A kernel's memref becomes its address and its dynamic extents, as in an
    `!ewrt.pack`. Only the functions that a CPU leaves to its C library are left
    to libdevice, so all other arithmetic gives the CPU's bits. Expects no `scf`.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::NVVM::NVVMDialect"
  ];
}

def CompileKernelsPass : Pass<"ew-compile-kernels", "::mlir::ModuleOp"> {
  let summary = "Replaces each `gpu.module` of NVVM by its PTX";
  let dependentDialects = ["::mlir::ewrt::EWRTDialect"];
}

def ExpandArithmeticPass : Pass<"ew-expand-arithmetic"> {
  let summary = "Expands the arithmetic that must give the same bits everywhere";
  let description = [{
    `exp`, `log`, `log1p`, `pow`, `sin`, `cos`, `atan2`, `tanh` and `erf` of f32
    become polynomials on whole vectors. `ew.stop_gradient` disappears. f64 is
    narrowed to f16 and bf16 through f32, with one rounding. bf16 is converted
    by integer arithmetic and stored as i16: LLVM would call helpers that older
    C libraries lack, or use instructions that flush subnormals. The maximum of
    a value and a positive multiple of it becomes a selection, which is exact.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // EDGEWISE_CODEGEN_PASSES_TD
