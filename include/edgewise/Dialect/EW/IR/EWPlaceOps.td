//===- EWPlaceOps.td - Finding places and working on them --*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EWPLACEOPS_TD
#define EDGEWISE_DIALECT_EW_IR_EWPLACEOPS_TD

include "edgewise/Dialect/EW/IR/EWAttrs.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def EW_GetPlacesOp : EW_Op<"get_places", [NoMemoryEffect]> {
  let summary = "Lists places for parallel work";
  let description = [{
    The type is `"cpu"`, `"cuda"`, or `"auto"` for CUDA if there is any. A count
    of 0 means every GPU, or every core that the process may use. It is an error
    to ask for CUDA where there is none, or for more GPUs than exist. The CPU
    may be listed any number of times.

    ```mlir
    %places = ew.get_places "cpu" count 2
    ```
  }];
  let arguments = (ins StrAttr:$kind, I64Attr:$count);
  let results = (outs EW_PlacesType:$places);
  let assemblyFormat = "$kind `count` $count attr-dict";
  let hasVerifier = 1;
}

def EW_NumPlacesOp : EW_Op<"num_places", [Pure]> {
  let summary = "The length of a list of places";
  let description = [{
    ```mlir
    %n = ew.num_places %places
    ```
  }];
  let arguments = (ins EW_PlacesType:$places);
  let results = (outs Index:$count);
  let assemblyFormat = "$places attr-dict";
}

def EW_DevicePropertiesOp : EW_Op<"device_properties", [
    NoMemoryEffect,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "What a device is, and its limits";
  let description = [{
    The name is its UTF-8 bytes, and memory is in bytes. The CPU has version
    0.0, a multiprocessor for each core that the process may use, warps and
    blocks of 1, and no shared memory.

    ```mlir
    %name, %major, %minor, %total_memory, %multi_processor_count, %warp_size,
        %max_threads_per_block, %shared_memory_per_block
        = ew.device_properties "cuda:0"
    ```
  }];
  let arguments = (ins StrAttr:$place);
  let results = (outs
    Type<CPred<"$_self == ::mlir::RankedTensorType::get({::mlir::ShapedType::kDynamic}, ::mlir::IntegerType::get($_self.getContext(), 8, ::mlir::IntegerType::Unsigned))">,
         "tensor<?xui8>">:$device_name,
    Index:$major, Index:$minor, Index:$total_memory,
    Index:$multi_processor_count, Index:$warp_size,
    Index:$max_threads_per_block, Index:$shared_memory_per_block);
  let assemblyFormat = "$place `` custom<NameType>(type($device_name)) attr-dict";
  let hasVerifier = 1;
}

def EW_ParallelDoOp : EW_Op<"parallel_do", [
    RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs its body on several places at once";
  let description = [{
    Splits the rows of each operand as evenly as possible, with the longer parts
    first, and runs the body on each place with its parts. Values from outside
    the body are seen whole. The rows that it yields are joined in order.

    The body runs at its part's place, whatever its types say.

    ```mlir
    %out = ew.parallel_do %places (%part = %x : tensor<?x8xf32>)
        -> tensor<?x8xf32> {
      %squared = arith.mulf %part, %part : tensor<?x8xf32>
      ew.yield %squared : tensor<?x8xf32>
    }
    ```
  }];
  let arguments = (ins EW_PlacesType:$places,
                       Variadic<AnyNon0RankedTensor>:$inputs);
  let results = (outs Variadic<AnyNon0RankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def EW_YieldOp : EW_Op<"yield", [Pure, Terminator, HasParent<"ParallelDoOp">]> {
  let summary = "Ends the body of an `ew.parallel_do`";
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // EDGEWISE_DIALECT_EW_IR_EWPLACEOPS_TD
