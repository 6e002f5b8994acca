//===- SweepOps.td - The sweep dialect's ops ---------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_SWEEPOPS_TD
#define EDGEWISE_DIALECT_SWEEP_SWEEPOPS_TD

include "edgewise/Dialect/Sweep/SweepBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Sweep_Op<string mnemonic, list<Trait> traits = []>
    : Op<Sweep_Dialect, mnemonic, traits>;

def Sweep_Indices : AnyTypeOf<[1DTensorOf<[I32, I64]>,
                               MemRefRankOf<[I32, I64], [1]>]>;
def Sweep_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
def Sweep_Array : AnyTypeOf<[RankedTensorOf<[Sweep_Scalar]>,
                             MemRefOf<[Sweep_Scalar]>]>;

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

def Sweep_GraphOp : Sweep_Op<"graph", [
    AlwaysSpeculatable, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Names a list of edges";
  let description = [{
    The edges `src[e] → dst[e]`, with the number of nodes at each end. An end
    that no sweep reads may be left out. The arrays must be equally long.

    Nothing is checked or grouped until a sweep needs it, so the op may be
    hoisted freely, and sweeps share that work by sharing the value.

    ```mlir
    %graph = sweep.graph from %src in %n : tensor<?xi64>
                         to %dst in %m : tensor<?xi64>
    ```
  }];
  let arguments = (ins Optional<Sweep_Indices>:$src,
                       Optional<Index>:$num_sources,
                       Optional<Sweep_Indices>:$dst,
                       Optional<Index>:$num_destinations);
  let results = (outs Sweep_GraphType:$graph);
  let assemblyFormat = [{
    (`from` $src^ `in` $num_sources `:` type($src))?
    (`to` $dst^ `in` $num_destinations `:` type($dst))? attr-dict
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Sweep_IndexBoundOp : Sweep_Op<"index_bound", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "The largest index plus one";
  let description = [{
    Returns 0 if there is no index, or only negative ones.

    ```mlir
    %rows = sweep.index_bound %ids : tensor<?xi64>
    ```
  }];
  let arguments = (ins Sweep_Indices:$indices);
  let results = (outs Index:$bound);
  let assemblyFormat = "$indices attr-dict `:` type($indices)";
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

def Sweep_GenericOp : Sweep_Op<"generic", [
    AttrSizedOperandSegments, DestinationStyleOpInterface, SingleBlock,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A computation for each destination of a graph";
  let description = [{
    Runs its body for each destination and each point of a space of feature
    axes, whose extents are those of the operands. As in `linalg.generic`, the
    body works on single elements. Its arguments are the `destination` and
    `uniform` inputs. It holds any number of `sweep.edges` ops with elementwise
    arithmetic between them, and yields a value for each output: an element for
    a `destination` output, a `!sweep.per_edge` for an `edge` output. Outputs
    are overwritten whole and never read.

    A value varies only along the axes of the inputs that it is computed from,
    and back ends compute it once for all points that agree on those.

    The op assumes that the operands' extents agree with each other and with
    the graph. It fails if an index of the graph is out of range.

    A softmax-weighted sum, as two sweeps with no tensor between them:

    ```mlir
    %out = sweep.generic %graph
        ins(%z at source (h, d) -> (h, d) : tensor<?x8x8xf32>,
            %logits at edge (h, d) -> (h) : tensor<?x8xf32>)
        outs(%init at destination (h, d) -> (h, d) : tensor<?x8x8xf32>) {
      %max = sweep.edges [max] {
      ^bb0(%value: f32, %logit: f32):
        sweep.yield %logit : f32
      } -> f32
      %total, %sum = sweep.edges [sum, sum] {
      ^bb0(%value: f32, %logit: f32):
        %shifted = arith.subf %logit, %max : f32
        %weight = math.exp %shifted : f32
        %message = arith.mulf %weight, %value : f32
        sweep.yield %weight, %message : f32, f32
      } -> f32, f32
      %result = arith.divf %sum, %total : f32
      sweep.yield %result : f32
    }
    ```
  }];
  let arguments = (ins
    Sweep_GraphType:$graph,
    Variadic<Sweep_Array>:$inputs,
    Variadic<Sweep_Array>:$outputs,
    TypedArrayAttrBase<Sweep_AccessAttr, "an access per operand">:$accesses,
    OptionalAttr<Sweep_ScheduleAttr>:$schedule);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);

  let builders = [
    // Creates the body's block, with its arguments and no terminator.
    OpBuilder<(ins "Value":$graph, "ValueRange":$inputs, "ValueRange":$outputs,
                   "ArrayRef<AccessAttr>":$accesses)>
  ];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }

    /// Returns the inputs, then the outputs.
    MutableArrayRef<OpOperand> getArrays() {
      return getOperation()->getOpOperands().drop_front();
    }

    AccessAttr getAccess(OpOperand &array) {
      return cast<AccessAttr>(getAccesses()[array.getOperandNumber() - 1]);
    }

    unsigned getNumAxes() {
      return cast<AccessAttr>(getAccesses()[0]).getMap().getNumDims();
    }

    /// Returns the inputs that are the arguments of each `sweep.edges`, or
    /// else of this op's body.
    SmallVector<OpOperand *> getArgumentInputs(bool ofEdges);

    /// Returns the input behind an argument of the body or of a sweep in it.
    OpOperand &getInput(BlockArgument argument);

    /// Returns an operand and its axis that have the extent of `axis`: a
    /// static one if possible.
    std::optional<std::pair<OpOperand *, unsigned>> findExtent(unsigned axis);

    /// Returns what the body yields for each output.
    OperandRange getYieldedValues() {
      return getBody()->getTerminator()->getOperands();
    }
  }];
}

def Sweep_EdgesOp : Sweep_Op<"edges", [
    HasParent<"GenericOp">, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "One pass over the edges of the current destination";
  let description = [{
    Runs its body for each edge; the arguments are the `source` and `edge`
    inputs. Each yielded value goes to its reducer. `sum`, `max` and `min` give
    one element, which is their identity if there is no edge; `max` and `min`
    of floats give NaN if any value is NaN. `keep` gives all the values, to be
    written to an `edge` output.

    Because reducers are declared, a back end may cut a long row into parts.
  }];
  let arguments = (ins
    TypedArrayAttrBase<Sweep_Reducer, "a reducer per result">:$reducers);
  let results = (outs
    Variadic<AnyTypeOf<[Sweep_Scalar, Sweep_PerEdgeType]>>:$results);
  let regions = (region SizedRegion<1>:$region);

  let builders = [
    // `bodyBuilder` takes the arguments, and returns the values to yield.
    OpBuilder<(ins "GenericOp":$parent, "ArrayRef<Reducer>":$reducers,
        "function_ref<SmallVector<Value>(ValueRange)>":$bodyBuilder)>
  ];
  let assemblyFormat = [{
    custom<Reducers>($reducers) attr-dict-with-keyword $region
    `->` type($results)
  }];
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    Reducer getReducer(OpResult result) {
      return cast<ReducerAttr>(getReducers()[result.getResultNumber()])
          .getValue();
    }

    /// Returns what the body yields for `result`.
    Value getMessage(OpResult result) {
      return getBody()->getTerminator()->getOperand(result.getResultNumber());
    }
  }];
}

def Sweep_DegreeOp : Sweep_Op<"degree", [Pure, HasParent<"GenericOp">]> {
  let summary = "The number of edges into the current destination";
  let results = (outs I64:$degree);
  let assemblyFormat = "attr-dict";
}

def Sweep_GuardOp : Sweep_Op<"guard", [
    NoMemoryEffect, HasParent<"EdgesOp">,
    AllTypesMatch<["value", "fallback", "result"]>]> {
  let summary = "A value that must meet a condition";
  let description = [{
    Returns `value`. Where `condition` is false it returns `fallback` instead,
    so that the arithmetic after it stays defined, and the enclosing
    `sweep.generic` fails with `message` and the lowest such edge.

    ```mlir
    %divisor = sweep.guard %isNonzero, %y else %one "division by zero" : i32
    ```
  }];
  let arguments = (ins I1:$condition, Sweep_Scalar:$value,
                       Sweep_Scalar:$fallback, StrAttr:$message);
  let results = (outs Sweep_Scalar:$result);
  let assemblyFormat = [{
    $condition `,` $value `else` $fallback $message attr-dict `:` type($result)
  }];
}

def Sweep_YieldOp : Sweep_Op<"yield", [
    Pure, Terminator, ParentOneOf<["GenericOp", "EdgesOp"]>]> {
  let summary = "Ends the body of a `sweep.generic` or `sweep.edges`";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // EDGEWISE_DIALECT_SWEEP_SWEEPOPS_TD
