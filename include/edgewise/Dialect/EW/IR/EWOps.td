//===- EWOps.td - The ew dialect's ops ---------------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EWOPS_TD
#define EDGEWISE_DIALECT_EW_IR_EWOPS_TD

include "edgewise/Dialect/EW/IR/EWPlaceOps.td"
include "edgewise/Dialect/EW/IR/EWRankOps.td"
include "edgewise/Dialect/EW/IR/EWTransformOps.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Free of effects, but never speculated: a bad index is an error.
class EW_MessagePassingOp<string mnemonic> : EW_Op<mnemonic, [
    NoMemoryEffect,
    DeclareOpInterfaceMethods<EW_MessagePassingOpInterface>]>;

class EW_ReducingOp<string mnemonic> : EW_MessagePassingOp<mnemonic> {
  let results = (outs EW_Rows:$out, Optional<EW_Counts>:$dst_count);
}

def EW_SendUERecvOp : EW_ReducingOp<"send_ue_recv"> {
  let summary = "Combines source and edge values, and reduces by destination";
  let description = [{
    `out[v]` is the reduction of `x[src[e]] ∘ y[e]` over the edges with
    `dst[e] == v`, or 0 if there is none. `∘` is `add`, `sub`, `mul` or `div`;
    the reduction is `sum`, `mean`, `max` or `min`. `y` has a row for each
    edge, and its features broadcast against those of `x`.

    The result has `out_size` rows or, if that is absent, 0 or negative, as
    many as `x`. The optional `dst_count` is each row's number of edges.

    Where edges tie for a maximum or minimum, each gets the whole gradient with
    `ties = all`, the default, and an equal share with `ties = split`.
    `ties = split_with_zero` is PyTorch's `scatter_reduce` into zeros: an
    extremum of 0 also ties with that initial value, and one of NaN gives each
    of its edges a gradient of NaN.

    ```mlir
    %out, %count = ew.send_ue_recv mul mean %x, %y, %src, %dst out_size %rows
        : (tensor<?x8x8xf32>, tensor<?x8x1xf32>, tensor<?xi64>, tensor<?xi64>)
        -> (tensor<?x8x8xf32>, tensor<?xi32>)
    ```
  }];
  let arguments = (ins EW_MessageKind:$message, EW_ReduceKind:$reduce,
                       EW_Rows:$x, EW_Rows:$y, EW_Indices:$src,
                       EW_Indices:$dst, Optional<Index>:$out_size,
                       EW_Ties:$ties);
  let assemblyFormat = [{
    $message $reduce $x `,` $y `,` $src `,` $dst (`out_size` $out_size^)?
    (`ties` `=` $ties^)? attr-dict
    `:` `(` type($x) `,` type($y) `,` type($src) `,` type($dst) `)`
    `->` custom<ReduceResults>(type($out), type($dst_count))
  }];
}

def EW_SendURecvOp : EW_ReducingOp<"send_u_recv"> {
  let summary = "Reduces source values by destination";
  let description = [{
    `ew.send_ue_recv` with the message `x[src[e]]`.

    ```mlir
    %out = ew.send_u_recv max %x, %src, %dst
        : (tensor<?x64xf32>, tensor<?xi64>, tensor<?xi64>) -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins EW_ReduceKind:$reduce, EW_Rows:$x, EW_Indices:$src,
                       EW_Indices:$dst, Optional<Index>:$out_size,
                       EW_Ties:$ties);
  let assemblyFormat = [{
    $reduce $x `,` $src `,` $dst (`out_size` $out_size^)?
    (`ties` `=` $ties^)? attr-dict
    `:` `(` type($x) `,` type($src) `,` type($dst) `)`
    `->` custom<ReduceResults>(type($out), type($dst_count))
  }];
}

def EW_SegmentReduceOp : EW_ReducingOp<"segment_reduce"> {
  let summary = "Reduces the rows that share an id";
  let description = [{
    `out[v]` is the reduction of the rows `data[e]` with `ids[e] == v`, or 0 if
    there is none. The ids may come in any order.

    The result has `out_size` rows or, if that is absent, 0 or negative, the
    largest id plus one. The optional `dst_count` is each segment's length.

    ```mlir
    %out = ew.segment_reduce mean %data, %ids out_size %graphs
        : (tensor<?x64xf32>, tensor<?xi64>) -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins EW_ReduceKind:$reduce, EW_Rows:$data, EW_Indices:$ids,
                       Optional<Index>:$out_size,
                       EW_Ties:$ties);
  let assemblyFormat = [{
    $reduce $data `,` $ids (`out_size` $out_size^)?
    (`ties` `=` $ties^)? attr-dict
    `:` `(` type($data) `,` type($ids) `)`
    `->` custom<ReduceResults>(type($out), type($dst_count))
  }];
}

def EW_SendUVOp : EW_MessagePassingOp<"send_uv"> {
  let summary = "Combines source and destination values on each edge";
  let description = [{
    `out[e] = x[src[e]] ∘ y[dst[e]]`, where `∘` is `add`, `sub`, `mul` or
    `div`. The features of `x` and `y` broadcast against each other.

    ```mlir
    %score = ew.send_uv add %from, %to, %src, %dst
        : (tensor<?x8xf32>, tensor<?x8xf32>, tensor<?xi64>, tensor<?xi64>)
        -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins EW_MessageKind:$message, EW_Rows:$x, EW_Rows:$y,
                       EW_Indices:$src, EW_Indices:$dst);
  let results = (outs EW_Rows:$out);
  let assemblyFormat = [{
    $message $x `,` $y `,` $src `,` $dst attr-dict
    `:` functional-type(operands, results)
  }];
}

def EW_GatherOp : EW_MessagePassingOp<"gather"> {
  let summary = "Reads a node value from each edge";
  let description = [{
    `out[e] = x[index[e]]`.

    ```mlir
    %atSource = ew.gather %x, %src
        : (tensor<?x64xf32>, tensor<?xi64>) -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins EW_Rows:$x, EW_Indices:$index);
  let results = (outs EW_Rows:$out);
  let assemblyFormat = [{
    $x `,` $index attr-dict `:` functional-type(operands, results)
  }];
}

def EW_EdgeSoftmaxOp : EW_Op<"edge_softmax", [NoMemoryEffect]> {
  let summary = "Softmax over the edges that share a destination";
  let description = [{
    For each feature, `out[e] = exp(logits[e] - m) / s`, where `m` is the
    largest logit among the edges into `dst[e]` and `s` is the sum of their
    numerators. A logit of -inf beside finite ones gets 0; a group that is all
    -inf, or holds NaN or +inf, gets NaN. If `out_size` is positive, every
    destination must be below it.

    ```mlir
    %alpha = ew.edge_softmax %logits, %dst
        : (tensor<?x8xf32>, tensor<?xi64>) -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins EW_FloatRows:$logits, EW_Indices:$dst,
                       Optional<Index>:$out_size);
  let results = (outs EW_FloatRows:$out);
  let assemblyFormat = [{
    $logits `,` $dst (`out_size` $out_size^)? attr-dict
    `:` `(` type($logits) `,` type($dst) `)` `->` custom<Result>(type($out))
  }];
  let hasVerifier = 1;
}

def EW_DropoutOp : EW_Op<"dropout", [NoMemoryEffect]> {
  let summary = "Zeroes elements at random, and scales the rest";
  let description = [{
    Zeroes each element with probability `p`, from 0 to 1, and scales the rest
    by `1 / (1 - p)`. The choice is a hash of `seed` and the element's offset,
    so a gradient recomputes it and no mask is ever stored.

    ```mlir
    %kept = ew.dropout %alpha, %p, %seed
        : (tensor<?x8xf32>, f32, i64) -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins EW_Floats:$x, AnyTypeOf<[F32, F64]>:$p,
                       AnyTypeOf<[I32, I64, Index]>:$seed);
  let results = (outs EW_Floats:$out);
  let assemblyFormat = [{
    $x `,` $p `,` $seed attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def EW_GradientOp : EW_Op<"gradient", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The gradient of a function, inside a program";
  let description = [{
    Takes the callee's arguments, and then a cotangent for each of its float
    results. Gives the gradients for the arguments that are listed after `by`,
    counted from 0. `with_results` puts the callee's own results before those.
    The callee may hold an `ew.gradient` itself, and the caller may be
    differentiated.

    ```mlir
    %loss, %slope = ew.gradient @loss(%w, %x, %one) by [0] with_results
        : (tensor<8xf32>, tensor<?x8xf32>, f32) -> (f32, tensor<8xf32>)
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs,
                       DenseI32ArrayAttr:$by, UnitAttr:$with_results);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $callee `(` $inputs `)` `by` $by (`with_results` $with_results^)? attr-dict
    `:` functional-type($inputs, $results)
  }];
}

def EW_StopGradientOp : EW_Op<"stop_gradient",
    [Pure, SameOperandsAndResultType] # ElementwiseMappable.traits> {
  let summary = "The same floats, as constants for every gradient";
  let description = [{
    Returns `x`, a scalar or a tensor. No gradient passes through it, not even a
    NaN. Like upstream's arithmetic, it may stand in the body of a `linalg` op.

    ```mlir
    %constant = ew.stop_gradient %x : tensor<?x8xf32>
    ```
  }];
  let arguments = (ins FloatLike:$x);
  let results = (outs FloatLike:$out);
  let assemblyFormat = "$x attr-dict `:` type($x)";
}

#endif // EDGEWISE_DIALECT_EW_IR_EWOPS_TD
