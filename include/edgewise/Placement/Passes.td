//===- Passes.td - Picking devices, inserting transforms ---*- tablegen -*-===//

#ifndef EDGEWISE_PLACEMENT_PASSES_TD
#define EDGEWISE_PLACEMENT_PASSES_TD

include "mlir/Pass/PassBase.td"

def AssignDevicesPass : Pass<"sweep-assign-devices", "::mlir::ModuleOp"> {
  let summary = "Picks the place of each kernel";
  let description = [{
    Gives each kernel, and each tensor that a loop or branch yields, an
    `ew.place`. Pinned ones keep theirs. The others get those that make the
    whole function cheapest, by the model in `docs/places.md`. Sizes are those
    that `--ew-specialize` has recorded, if it has run.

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
