//===- Passes.td - Passes of the ew dialect ----------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_TRANSFORMS_PASSES_TD
#define EDGEWISE_DIALECT_EW_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def DecomposePass : Pass<"ew-decompose", "::mlir::ModuleOp"> {
  let summary = "Spells the ops of other producers in those that Edgewise lowers";
  let description = [{
    - `linalg.softmax`, `tensor.pad` and `tensor.generate` become structured ops
      and slices.
    - `affine` and `index` ops become `arith` and `scf` ops.
    - A `tensor.dim` moves out of the body of a structured op.
    - The transpose of a constant matrix, such as a weight, becomes a constant.
    - Unused `tosa` constants and `ml_program` globals are erased.

    Unlike a canonicalization, it leaves every promise about an extent for
    `--convert-to-sweep` to check.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def InlineResourcesPass : Pass<"ew-inline-resources"> {
  let summary = "Turns `dense_resource` constants into `dense` ones";
  let description = [{
    Reports a resource that was elided, or whose size is not that of its type.
  }];
}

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
    `shapes`, and casts the argument back for its users. Lowering then
    carries the extents into the sweeps. Row counts stay dynamic, since they
    change with every batch. The function must not be called from the module.

    All extents, and the value of an integer given as `=3`, are also recorded as
    `ew.example`, for the choice of devices.

    With `shapes=100x64,scalar`, `(tensor<?x?xf32>, index)` becomes
    `(tensor<?x64xf32>, index)`.
  }];
  let options = [
    Option<"entry", "entry", "std::string", [{"main"}], "The function">,
    ListOption<"shapes", "shapes", "std::string",
               "The shape of each argument, as `100x64`, `scalar` or `=3`">,
    Option<"fixesFeatures", "fix-features", "bool", "true",
           "Whether to change types, or only to record the examples">
  ];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
}

def InsertTransformsPass : Pass<"ew-insert-transforms", "::mlir::ModuleOp"> {
  let summary = "Brings each operand to the key of the kernel that reads it";
  let description = [{
    Inserts an `ew.cast`, `ew.relayout` or `ew.transfer` wherever a value's
    element type, layout or place differs from its reader's. An op with no place
    is taken to run on the host. Afterwards each result's type says where it is,
    there is no `ew.convert`, and each `ew.call` is a `func.call`.

    It takes public IR, and also sweeps that have been assigned their devices.
  }];
  let options = [
    Option<"simplify", "simplify", "bool", "true",
           "Run `--ew-simplify-transforms` afterwards">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ew::EWDialect",
    "::mlir::func::FuncDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def SimplifyTransformsPass : Pass<"ew-simplify-transforms"> {
  let summary = "Removes the transforms that are not needed";
  let description = [{
    - A value is converted to one key once, for all its readers.
    - A round trip that loses nothing disappears; f32 → f16 → f32 stays.
    - A transform of a value from outside a loop moves out of it.
    - Elementwise ops run in whichever layout leaves the least to convert.
    - An empty or splat tensor is made anew rather than converted.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ew::EWDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def VerifyPlacementPass : Pass<"ew-verify-placement"> {
  let summary = "Proves that no op reads across places or layouts";
  let description = [{
    Only an `ew.transfer` may have an operand at another place than its own, and
    only an `ew.relayout` one in another layout.
  }];
}

#endif // EDGEWISE_DIALECT_EW_TRANSFORMS_PASSES_TD
