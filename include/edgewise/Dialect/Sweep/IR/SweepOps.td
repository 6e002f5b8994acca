//===- SweepOps.td - The sweep dialect's ops ---------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_IR_SWEEPOPS_TD
#define EDGEWISE_DIALECT_SWEEP_IR_SWEEPOPS_TD

include "edgewise/Dialect/Sweep/IR/SweepBase.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

class Sweep_Op<string mnemonic, list<Trait> traits = []>
    : Op<Sweep_Dialect, mnemonic, traits>;

def Sweep_Indices : AnyTypeOf<[1DTensorOf<[I32, I64]>,
                               MemRefRankOf<[I32, I64], [1]>]>;
def Sweep_Scalar : AnyTypeOf<[AnySignlessIntegerOrIndex, AnyFloat]>;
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
    that no sweep reads may be left out; a graph with neither has just a number
    of `edges`. The arrays must be equally long.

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
                       Optional<Index>:$num_destinations,
                       Optional<Index>:$num_edges);
  let results = (outs Sweep_GraphType:$graph);
  let assemblyFormat = [{
    (`from` $src^ `in` $num_sources `:` type($src))?
    (`to` $dst^ `in` $num_destinations `:` type($dst))?
    (`edges` $num_edges^)? attr-dict
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Sweep_CheckOp : Sweep_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails if an index of a graph is out of range";
  let description = [{
    Stands in for a sweep that was fused into one with other numbers of nodes.
  }];
  let arguments = (ins Sweep_GraphType:$graph);
  let assemblyFormat = "$graph attr-dict";
}

def Sweep_IndexBoundOp : Sweep_Op<"index_bound", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "The largest index plus one";
  let description = [{
    Returns 0 if there is no index, or only negative ones. If `loose`, any
    larger number would serve its users as well.

    ```mlir
    %rows = sweep.index_bound %ids : tensor<?xi64>
    ```
  }];
  let arguments = (ins Sweep_Indices:$indices, UnitAttr:$loose);
  let results = (outs Index:$bound);
  let assemblyFormat = "(`loose` $loose^)? $indices attr-dict `:` type($indices)";
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Arrays that take no memory
//===----------------------------------------------------------------------===//

def Sweep_ReshapeOp : Sweep_Op<"reshape", [Pure, ViewLikeOpInterface]> {
  let summary = "The same elements in another shape";
  let description = [{
    Takes every extent of the result. The number of elements must not change.
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Index>:$extents);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source `[` $extents `]` attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
  }];
}

def Sweep_IotaOp : Sweep_Op<"iota", [Pure]> {
  let summary = "An array in which each element is its own offset";
  let description = [{
    Only a `sweep.generic` may read it, and computes the offset instead of
    loading from it. Being an operand, it follows every fusion and reshape.
  }];
  let arguments = (ins Variadic<Index>:$extents);
  let results = (outs AnyTypeOf<[RankedTensorOf<[I64]>, MemRefOf<[I64]>]>:$result);
  let assemblyFormat = "`[` $extents `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Gradients that are yet to be built
//===----------------------------------------------------------------------===//

def Sweep_VariableOp : Sweep_Op<"variable", [SameOperandsAndResultType]> {
  let summary = "A value under a name of its own, to differentiate by";
  let description = [{
    A gradient by the result counts only the uses of that result, and no other
    use of `value`. The effect keeps two variables from being merged.
  }];
  let arguments = (ins AnyType:$value);
  let results = (outs Res<AnyType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Sweep_PullbackOp : Sweep_Op<"pullback", [
    NoMemoryEffect, AttrSizedOperandSegments]> {
  let summary = "The cotangents that some values give some variables";
  let description = [{
    This is `ew.gradient` once its callee is inlined. Each of `variables` is a
    `sweep.variable` of the same block. `--sweep-expand-gradients` replaces it
    by the backward pass.
  }];
  let arguments = (ins Variadic<AnyType>:$outputs, Variadic<AnyType>:$cotangents,
                       Variadic<AnyType>:$variables);
  let results = (outs Variadic<AnyType>:$gradients);
  let assemblyFormat = [{
    `(` $outputs `:` type($outputs) `)`
    `with` `(` $cotangents `:` type($cotangents) `)`
    `by` `(` $variables `:` type($variables) `)` attr-dict `->` type($gradients)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

def Sweep_GenericOp : Sweep_Op<"generic", [
    AttrSizedOperandSegments, DestinationStyleOpInterface, SingleBlock,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A computation over feature axes and the edges of a graph";
  let description = [{
    As in `linalg.generic`, the body takes one element of each input and yields
    one for each output, at every point of the axes whose `extents` are given.
    A value varies only along the axes of the inputs that it is computed from,
    and back ends compute it once for all points that agree on those.

    With a graph, the body also stands for every edge. `sweep.reduce` combines a
    value over the edges of the current destination, and its result may feed
    further per-edge values. The body does not say where the passes over the
    edges begin and end: reductions that do not depend on each other share one.
    If the outputs are `uniform`, reductions range over all edges instead.

    Outputs are overwritten whole and never read. The op assumes that its
    operands' extents agree with the axes and the graph. It fails if an index
    of the graph is out of range. A buffer's rows must each be contiguous, but
    may lie apart: it is then a window of a wider buffer.

    A softmax-weighted sum, in two passes with no tensor between them:

    ```mlir
    %out = sweep.generic %graph extents(%c8, %c8)
        ins(%z at source (h, d) -> (h, d) : tensor<?x8x8xf32>,
            %logits at edge (h, d) -> (h) : tensor<?x8xf32>)
        outs(%init at destination (h, d) -> (h, d) : tensor<?x8x8xf32>) {
    ^bb0(%value: f32, %logit: f32):
      %max = sweep.reduce maximumf %logit : f32
      %shifted = arith.subf %logit, %max : f32
      %weight = math.exp %shifted : f32
      %message = arith.mulf %weight, %value : f32
      %total = sweep.reduce addf %weight : f32
      %sum = sweep.reduce addf %message : f32
      %result = arith.divf %sum, %total : f32
      sweep.yield %result : f32
    }
    ```
  }];
  let arguments = (ins
    Optional<Sweep_GraphType>:$graph,
    Variadic<Index>:$extents,
    Variadic<Sweep_Array>:$inputs,
    Variadic<Sweep_Array>:$outputs,
    TypedArrayAttrBase<Sweep_AccessAttr, "an access per array">:$accesses,
    OptionalAttr<Sweep_ScheduleAttr>:$schedule);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }

    /// Returns the inputs, then the outputs.
    MutableArrayRef<OpOperand> getArrays() {
      return getOperation()->getOpOperands().take_back(getInputs().size() +
                                                       getOutputs().size());
    }

    unsigned getArrayNumber(OpOperand &array) {
      return &array - getArrays().data();
    }

    AccessAttr getAccess(OpOperand &array) {
      return cast<AccessAttr>(getAccesses()[getArrayNumber(array)]);
    }

    Domain getDomain(OpOperand &array) { return getAccess(array).getDomain(); }

    bool hasArrayIn(Domain domain) {
      return llvm::any_of(getArrays(), [&](OpOperand &array) {
        return getDomain(array) == domain;
      });
    }

    /// Returns the numbers of the arrays that it may read while they arrive.
    ArrayRef<int32_t> getArriving() {
      auto numbers = (*this)->getAttrOfType<DenseI32ArrayAttr>(
          SweepDialect::kArrivingAttrName);
      return numbers ? numbers.asArrayRef() : ArrayRef<int32_t>();
    }

    /// Returns where the op runs, once its tensors are buffers.
    ew::Place getPlace() { return ew::getPlace(getOutputs()[0].getType()); }

    /// Returns whether the op is a stage of a `sweep.tiled`.
    bool isInTile();

    unsigned getNumAxes() { return getExtents().size(); }

    /// Returns what the body yields for each output.
    OperandRange getYieldedValues() {
      return getBody()->getTerminator()->getOperands();
    }
  }];
}

def Sweep_TiledOp : Sweep_Op<"tiled", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs several sweeps on one tile of the edges at a time";
  let description = [{
    Cuts the edges of `graph` into tiles of about `size`, and runs the body on
    each. The body takes the tile, as a graph, and its number of edges. Its
    sweeps are called stages. A tensor with that many rows is local: it exists
    for one tile only, in a cache. Stages on the tile read it `at slot`, and
    dense stages by its rows.

    Any other output gets a part from each tile: the rows of the tile's edges or
    destinations or, if it is uniform, a term of its reduction. The body yields
    those that are needed afterwards. If a stage goes by destination, a tile has
    all the edges of its destinations, and later stages may read their rows.
    With `one_destination`, a tile instead has some of the edges of a single one,
    such as a type of edge, and even a dense stage may read `at destination`.

    ```mlir
    %out = sweep.tiled %graph size 96 -> tensor<?x64xf32> {
    ^bb0(%tile: !sweep.graph, %count: index):
      %rows = sweep.generic %tile ins(%x at source) outs(... at slot)
      %product = sweep.generic extents(%count, %c64, %c64) ins(%rows, %w) ...
      %max = sweep.generic %tile ins(%product at slot) outs(... at destination)
      sweep.tiled_yield %max : tensor<?x64xf32>
    }
    ```
  }];
  let arguments = (ins Sweep_GraphType:$graph,
                       ConfinedAttr<I32Attr, [IntPositive]>:$size,
                       UnitAttr:$one_destination);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $graph `size` $size (`one_destination` $one_destination^)?
    (`->` type($results)^)? attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    BlockArgument getTile() { return getBody()->getArgument(0); }
    BlockArgument getCount() { return getBody()->getArgument(1); }
    OperandRange getYieldedValues() {
      return getBody()->getTerminator()->getOperands();
    }
  }];
}

def Sweep_TiledYieldOp : Sweep_Op<"tiled_yield", [
    HasParent<"TiledOp">, Pure, ReturnLike, Terminator]> {
  let summary = "Ends the body of a `sweep.tiled`";
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Sweep_Matrix : AnyTypeOf<[2DTensorOf<[F16, BF16, F32, F64]>,
                              MemRefRankOf<[F16, BF16, F32, F64], [2]>]>;

def Sweep_MatmulOp : Sweep_Op<"matmul", [
    AllElementTypesMatch<["left", "right"]>, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A product of matrices, for a library to compute";
  let description = [{
    Overwrites `output`, which is f32 if the operands are f16 or bf16.

    ```mlir
    %out = sweep.matmul %a transposed, %b into %init
        : tensor<?x8xf32>, tensor<?x4xf32>, tensor<8x4xf32> -> tensor<8x4xf32>
    ```
  }];
  let arguments = (ins Sweep_Matrix:$left, UnitAttr:$is_left_transposed,
                       Sweep_Matrix:$right, UnitAttr:$is_right_transposed,
                       Sweep_Matrix:$output);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    $left (`transposed` $is_left_transposed^)? `,`
    $right (`transposed` $is_right_transposed^)? `into` $output attr-dict
    `:` type($left) `,` type($right) `,` type($output) (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
  }];
}

class Sweep_BodyOp<string mnemonic, list<Trait> traits = []>
    : Sweep_Op<mnemonic, traits # [NoMemoryEffect, HasParent<"GenericOp">]>;

def Sweep_ReduceOp : Sweep_BodyOp<"reduce", [SameOperandsAndResultType]> {
  let summary = "Combines a value over edges";
  let description = [{
    Gives the identity of `kind` if there is no edge. Because the reducer is
    declared, a back end may cut a long row into parts. `ties` says how the
    gradient of a maximum or minimum is shared; `none` is for one that cancels.

    ```mlir
    %max = sweep.reduce maximumf %message ties split : f32
    ```
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, Sweep_Scalar:$value,
                       DefaultValuedAttr<Sweep_Ties, "Ties::All">:$ties);
  let results = (outs Sweep_Scalar:$result);
  let assemblyFormat = [{
    $kind $value (`ties` $ties^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Sweep_FoldOp : Sweep_BodyOp<"fold", [SameOperandsAndResultType]> {
  let summary = "Combines a value along a feature axis";
  let description = [{
    No output and no `sweep.reduce` may vary along that axis. The order is from
    first to last or, with `tree`, by halves, which lets vector lanes run along
    the axis. It depends on nothing else but the extent, so a value that is
    recomputed in another kernel has the same bits.

    ```mlir
    %dot = sweep.fold addf %product over 1 tree : f32
    ```
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, Sweep_Scalar:$value,
                       I32Attr:$axis, UnitAttr:$tree);
  let results = (outs Sweep_Scalar:$result);
  let assemblyFormat = [{
    $kind $value `over` $axis (`tree` $tree^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Sweep_LookupOp : Sweep_BodyOp<"lookup", [
    AllTypesMatch<["table", "result"]>]> {
  let summary = "An element of the row that an index picks";
  let description = [{
    `table` is the argument of an input `at lookup`, which nothing else may use.
    This serves a third array of indices, such as the edges' types. The index
    must have been checked, and cannot vary along a feature axis.

    ```mlir
    %element = sweep.lookup %table[%type] : f32, i64
    ```
  }];
  let arguments = (ins Sweep_Scalar:$table, AnyTypeOf<[I32, I64]>:$index);
  let results = (outs Sweep_Scalar:$result);
  let assemblyFormat = [{
    $table `[` $index `]` attr-dict `:` type($table) `,` type($index)
  }];
}

def Sweep_DegreeOp : Sweep_BodyOp<"degree"> {
  let summary = "The number of edges into the current destination";
  let results = (outs I64:$degree);
  let assemblyFormat = "attr-dict";
}

def Sweep_GuardOp : Sweep_BodyOp<"guard", [
    AllTypesMatch<["value", "fallback", "result"]>]> {
  let summary = "A value that must meet a condition";
  let description = [{
    Returns `value`. Where `condition` is false it returns `fallback` instead,
    so that the arithmetic after it stays defined, and the enclosing op fails
    with `message` and, if it has edges, the lowest such edge.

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

def Sweep_YieldOp : Sweep_BodyOp<"yield", [Terminator]> {
  let summary = "Ends the body of a `sweep.generic`";
  let arguments = (ins Variadic<Sweep_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // EDGEWISE_DIALECT_SWEEP_IR_SWEEPOPS_TD
