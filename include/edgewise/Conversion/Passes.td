//===- Passes.td - Passes from one dialect to another ------*- tablegen -*-===//

#ifndef EDGEWISE_CONVERSION_PASSES_TD
#define EDGEWISE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertToSweepPass : Pass<"convert-to-sweep"> {
  let summary = "Lowers all arithmetic on tensors to `sweep.generic`";
  let description = [{
    Each `ew`, `linalg` and elementwise op becomes a few sweeps of three plain
    kinds: a gather, a dense computation and a reduction by destination. They
    spell out what the ops leave implicit: broadcasting, conversions of element
    types, accumulation in a wider type, the mean's division and the 0 of a row
    without edges.

    In the body of a `linalg` op, a `tensor.extract` becomes a gather, and so
    does an operand's window. An argmax becomes a few folds, and a reduction of
    any unknown form a loop. A `cf.assert` fails the call, not the process.

    Whatever an op takes for granted about extents becomes an `ewrt.assert`, or
    a diagnostic if it is known to be false. So this pass must come before any
    canonicalization, which relies on those promises.

    Expects `--ew-insert-transforms` to have run. Types lose their layouts and
    places, and what is lowered from a pinned op gets an `ew.place`. The body of
    an `ew.parallel_do` becomes a function.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::ewrt::EWRTDialect",
    "::mlir::func::FuncDialect",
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
    `ewrt` ops, `memref.alloc`, `dealloc` and `copy` become calls into the
    runtime, each followed by a return if the call has failed. Upstream's
    patterns lower the rest. Expects lowered signatures and no `scf`.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // EDGEWISE_CONVERSION_PASSES_TD
