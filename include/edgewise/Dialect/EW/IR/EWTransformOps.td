//===- EWTransformOps.td - Data transforms -----------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EWTRANSFORMOPS_TD
#define EDGEWISE_DIALECT_EW_IR_EWTRANSFORMOPS_TD

include "edgewise/Dialect/EW/IR/EWAttrs.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def EW_Castable : RankedTensorOf<[I1, I8, UI8, I16, I32, I64, F16, BF16, F32,
                                  F64]>;

class EW_TransformOp<string mnemonic, Type type = AnyRankedTensor>
    : EW_Op<mnemonic, [NoMemoryEffect, EW_TransformOpInterface]> {
  let arguments = (ins type:$source);
  let results = (outs type:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def EW_CastOp : EW_TransformOp<"cast", EW_Castable> {
  let summary = "Changes the element type, and nothing else";
  let description = [{
    Floats round to nearest even. A float becomes an integer by truncating and
    saturating, with 0 for NaN. Integers wrap. `i1` is bool: it is 0 or 1, and
    true for anything but 0.

    ```mlir
    %half = ew.cast %x : tensor<?x64xf32> to tensor<?x64xf16>
    ```
  }];
}

def EW_RelayoutOp : EW_TransformOp<"relayout"> {
  let summary = "Changes the layout, and nothing else";
  let description = [{
    Both types have rank 4 and a layout.

    ```mlir
    %last = ew.relayout %x : tensor<1x2x2x3xf32, #ew.data<layout = nchw>>
                          to tensor<1x2x3x2xf32, #ew.data<layout = nhwc>>
    ```
  }];
}

def EW_TransferOp : EW_TransformOp<"transfer"> {
  let summary = "Changes the place, and nothing else";
  let description = [{
    An op that reads the result runs there, unless it is pinned elsewhere.

    ```mlir
    %there = ew.transfer %x : tensor<?x64xf32>
                           to tensor<?x64xf32, #ew.data<place = "cuda:0">>
    ```
  }];
}

def EW_ConvertOp : EW_TransformOp<"convert"> {
  let summary = "Changes any of element type, layout and place";
  let description = [{
    `--ew-insert-transforms` splits it in the cheapest order: a narrowing cast
    first and a widening one last, and the rest on a GPU if either end is one.

    ```mlir
    %y = ew.convert %x : tensor<?x3x8x8xf32, #ew.data<layout = nchw>>
        to tensor<?x8x8x3xf16, #ew.data<layout = nhwc, place = "cuda:0">>
    ```
  }];
}

def EW_CallOp : EW_Op<"call", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function whose signature is its kernel key";
  let description = [{
    Each operand is converted to the element type, layout and place of the
    callee's argument, and each of the callee's results to the type given here.

    ```mlir
    %out = ew.call @square(%x) : (tensor<?xf16>) -> tensor<?xf64>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $callee `(` $inputs `)` attr-dict `:` functional-type($inputs, $results)
  }];
}

#endif // EDGEWISE_DIALECT_EW_IR_EWTRANSFORMOPS_TD
