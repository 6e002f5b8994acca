//===- Passes.td - Passes that keep the level of the IR ----*- tablegen -*-===//

#ifndef EDGEWISE_TRANSFORMS_PASSES_TD
#define EDGEWISE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def VerifyInputPass : Pass<"ew-verify-input", "::mlir::ModuleOp"> {
  let summary = "Refuses programs that Edgewise cannot compile";
  let description = [{
    Reports, at its location, any op or type that later passes do not handle,
    recursion, and a program past the limits in `docs/semantics.md`. Afterwards
    every call can be inlined.
  }];
}

def SpecializePass : Pass<"ew-specialize", "::mlir::ModuleOp"> {
  let summary = "Fixes the feature extents of a function's arguments";
  let description = [{
    Gives the dynamic feature extents of each tensor argument the values in
    `shapes`, and casts the argument back for its users. Canonicalization then
    carries the extents through the ops. Row counts stay dynamic, since they
    change with every batch. The function must not be called from the module.

    With `shapes=100x64,scalar`, `(tensor<?x?xf32>, index)` becomes
    `(tensor<?x64xf32>, index)`.
  }];
  let options = [
    Option<"entry", "entry", "std::string", [{"main"}], "The function">,
    ListOption<"shapes", "shapes", "std::string",
               "The shape of each argument, as `100x64` or `scalar`">
  ];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
}

def InsertChecksPass : Pass<"ew-insert-checks"> {
  let summary = "Checks at run time what upstream's ops take for granted";
  let description = [{
    Puts an `ewrt.assert` before each op whose behaviour would be undefined for
    some inputs, such as a `tensor.cast` to a static extent. It must run before
    canonicalization, which relies on those promises. A check that is known to
    fail is a diagnostic instead.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ewrt::EWRTDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def ProtectArgumentsPass
    : Pass<"ew-protect-arguments", "::mlir::func::FuncOp"> {
  let summary = "Keeps bufferization from writing to arguments";
  let description = [{
    Marks each tensor argument `bufferization.writable = false`.
  }];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect"];
}

def LowerSignaturesPass : Pass<"ew-lower-signatures", "::mlir::ModuleOp"> {
  let summary = "Gives public functions the runtime's calling convention";
  let description = [{
    Afterwards each public function `@f` is `@ew.f(%call: !ewrt.call)`. It reads
    its arguments with `ewrt.argument` and sets its results with `ewrt.result`.
    Scalars travel as memrefs of rank 0.
  }];
  let dependentDialects = [
    "::mlir::ewrt::EWRTDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

#endif // EDGEWISE_TRANSFORMS_PASSES_TD
