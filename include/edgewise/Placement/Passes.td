//===- Passes.td - Picking devices, inserting transforms ---*- tablegen -*-===//

#ifndef EDGEWISE_PLACEMENT_PASSES_TD
#define EDGEWISE_PLACEMENT_PASSES_TD

include "mlir/Pass/PassBase.td"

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

def AssignDevicesPass : Pass<"sweep-assign-devices", "::mlir::ModuleOp"> {
  let summary = "Picks the place of each kernel";
  let description = [{
    Gives each kernel, and each tensor that a loop or branch yields, an
    `ew.place`. Pinned ones keep theirs. The others get those that make the
    whole function cheapest, by the model in `docs/places.md`. Sizes are those
    that `--ew-specialize` has noted, if it has run.

    `--ew-assign-devices` takes the same options, and starts from public IR.
  }];
  let options = [
    Option<"machine", "machine", "std::string", [{"native"}],
           "`native`, `any`, or a description such as `cores=8,gpus=2`">,
    Option<"device", "device", "std::string", [{"auto"}],
           "`auto`, or the place of all kernels that are not pinned">
  ];
}

#endif // EDGEWISE_PLACEMENT_PASSES_TD
