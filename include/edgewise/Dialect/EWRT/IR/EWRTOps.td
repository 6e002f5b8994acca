//===- EWRTOps.td - The runtime's interface as ops ---------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EWRT_IR_EWRTOPS_TD
#define EDGEWISE_DIALECT_EWRT_IR_EWRTOPS_TD

include "edgewise/Dialect/EWRT/IR/EWRTRankOps.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

def EWRT_ArgumentOp : EWRT_Op<"argument", [Pure]> {
  let summary = "An argument of the call";
  let arguments = (ins I64Attr:$position);
  let results = (outs AnyMemRef:$value);
  let assemblyFormat = "$position attr-dict `:` type($value)";
}

def EWRT_ResultOp : EWRT_Op<"result"> {
  let summary = "Sets a result of the call";
  let arguments = (ins I64Attr:$position, AnyMemRef:$value);
  let assemblyFormat = "$position `,` $value attr-dict `:` type($value)";
}

def EWRT_AssertOp : EWRT_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless a condition holds";
  let description = [{
    `{0}` to `{9}` in the message stand for the values.

    ```mlir
    ewrt.assert %equal, "y has {0} rows, but src has {1}"(%rows, %edges)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<Index>:$values);
  let assemblyFormat = "$condition `,` $message `` `(` $values `)` attr-dict";
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

def EWRT_CountPlacesOp : EWRT_Op<"count_places", [NoMemoryEffect]> {
  let summary = "The number of places that `ewGetPlaces` gives";
  let arguments = (ins StrAttr:$kind, I64Attr:$count);
  let results = (outs Index:$result);
  let assemblyFormat = "$kind `count` $count attr-dict";
}

def EWRT_DevicePropertiesOp : EWRT_Op<"device_properties", [NoMemoryEffect]> {
  let summary = "A device's name, and the first numbers of its properties";
  let arguments = (ins StrAttr:$place);
  let results = (outs MemRefRankOf<[I8], [1]>:$device_name,
                      Variadic<Index>:$numbers);
  let assemblyFormat = [{
    $place attr-dict `:` type($device_name) `,` type($numbers)
  }];
  let hasVerifier = 1;
}

def EWRT_ParallelDoOp : EWRT_Op<"parallel_do", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function on several places at once";
  let description = [{
    Each call gets its share of the rows of the first `split` inputs, and the
    others whole. The rows of their results are joined. All are tensors or
    memrefs on the host.
  }];
  let arguments = (ins FlatSymbolRefAttr:$body, StrAttr:$kind, Index:$count,
                       I64Attr:$split, Variadic<AnyShaped>:$inputs);
  let results = (outs Variadic<AnyShaped>:$results);
  let assemblyFormat = [{
    $body `(` $inputs `)` `split` $split `on` $count $kind attr-dict
    `:` functional-type($inputs, $results)
  }];
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

def EWRT_IndexBoundOp : EWRT_Op<"index_bound"> {
  let summary = "The largest index plus one";
  let description = [{
    With a `slot`, a binding keeps the answer from call to call.
  }];
  let arguments = (ins EWRT_Indices:$indices, OptionalAttr<I64Attr>:$slot);
  let results = (outs Index:$bound);
  let assemblyFormat = [{
    $indices (`slot` $slot^)? attr-dict `:` type($indices)
  }];
}

def EWRT_GraphCreateOp : EWRT_Op<"graph_create"> {
  let summary = "Creates a graph, to be checked and grouped on demand";
  let description = [{
    The names are what errors call the arrays. With a `slot`, a binding keeps
    the graph from call to call. With `copy`, the arrays may be freed or
    overwritten while the graph is in use.
  }];
  let arguments = (ins
    StrAttr:$src_name, EWRT_Indices:$src, Index:$num_sources,
    StrAttr:$dst_name, EWRT_Indices:$dst, Index:$num_destinations,
    OptionalAttr<I64Attr>:$slot, UnitAttr:$copy);
  let results = (outs EWRT_GraphType:$graph);
  let assemblyFormat = [{
    $src_name $src `in` $num_sources `,` $dst_name $dst `in` $num_destinations
    (`slot` $slot^)? (`copy` $copy^)? attr-dict `:` type($src) `,` type($dst)
  }];
}

def EWRT_GraphOfSizeOp : EWRT_Op<"graph_of_size"> {
  let summary = "Creates a graph whose edges have no ends";
  let arguments = (ins Index:$num_edges);
  let results = (outs EWRT_GraphType:$graph);
  let assemblyFormat = "$num_edges attr-dict";
}

def EWRT_GraphCheckOp : EWRT_Op<"graph_check"> {
  let summary = "Fails if an index of a graph is out of range";
  let arguments = (ins EWRT_GraphType:$graph);
  let assemblyFormat = "$graph attr-dict";
}

def EWRT_GraphReleaseOp : EWRT_Op<"graph_release"> {
  let summary = "Ends the use of a graph";
  let arguments = (ins EWRT_GraphType:$graph);
  let assemblyFormat = "$graph attr-dict";
}

//===----------------------------------------------------------------------===//
// Static work
//===----------------------------------------------------------------------===//

def EWRT_CacheMissOp : EWRT_Op<"cache_miss", [MemoryEffects<[MemWrite]>]> {
  let summary = "Whether a slot lacks an array for the given key";
  let description = [{
    If so, an `ewrt.cache_store` must follow. Either way the call then holds the
    slot's array until it ends.
  }];
  let arguments = (ins I64Attr:$slot, Variadic<Index>:$key);
  let results = (outs I1:$is_missing);
  let assemblyFormat = "$slot `(` $key `)` attr-dict";
}

def EWRT_CacheStoreOp : EWRT_Op<"cache_store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Copies an array into a slot, at the same place";
  let arguments = (ins I64Attr:$slot, Arg<AnyMemRef, "", [MemRead]>:$value);
  let assemblyFormat = "$slot `,` $value attr-dict `:` type($value)";
}

def EWRT_CacheLoadOp : EWRT_Op<"cache_load", [MemoryEffects<[MemRead]>]> {
  let summary = "The array in a slot, which must not be written";
  let description = [{
    It is `lasting` if its key is empty, so that a binding never replaces it.
  }];
  let arguments = (ins I64Attr:$slot, Variadic<Index>:$dynamic_extents,
                       UnitAttr:$is_lasting);
  let results = (outs AnyMemRef:$value);
  let assemblyFormat = [{
    $slot `(` $dynamic_extents `)` (`lasting` $is_lasting^)? attr-dict
    `:` type($value)
  }];
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

class EWRT_LaunchOp<string mnemonic, list<Trait> traits = []>
    : EWRT_Op<mnemonic,
              traits # [DeclareOpInterfaceMethods<SymbolUserOpInterface>]>;

def EWRT_SweepEdgesOp : EWRT_LaunchOp<"sweep_edges"> {
  let summary = "Runs a kernel on every edge";
  let description = [{
    A kernel is a function of the call, a pack of the `captures` and a pack of
    its task. `width` is the number of elements computed for each edge. With
    `in_tile`, here and in the other launches, the graph is the tile that an
    `ewrt.sweep_tiles` has passed to its body.
  }];
  let arguments = (ins EWRT_GraphType:$graph, Index:$width,
                       FlatSymbolRefAttr:$kernel,
                       Variadic<EWRT_Packable>:$captures, UnitAttr:$in_tile);
  let assemblyFormat = [{
    $graph (`in_tile` $in_tile^)?
    `width` $width $kernel
    `captures` `(` ($captures^ `:` type($captures))? `)` attr-dict
  }];
}

def EWRT_ForRangeOp : EWRT_LaunchOp<"for_range"> {
  let summary = "Runs a kernel on ranges that make up `[0, size)`";
  let arguments = (ins Index:$size, Index:$width, FlatSymbolRefAttr:$kernel,
                       Variadic<EWRT_Packable>:$captures);
  let assemblyFormat = [{
    $size `width` $width $kernel
    `captures` `(` ($captures^ `:` type($captures))? `)` attr-dict
  }];
}

def EWRT_SweepTotalOp : EWRT_LaunchOp<"sweep_total"> {
  let summary = "Reduces all edges, in parts that are combined in order";
  let arguments = (ins EWRT_GraphType:$graph, Index:$width, Index:$state_bytes,
                       FlatSymbolRefAttr:$block, FlatSymbolRefAttr:$combine,
                       Variadic<EWRT_Packable>:$captures, UnitAttr:$in_tile);
  let assemblyFormat = [{
    $graph (`in_tile` $in_tile^)?
    `width` $width `state_bytes` $state_bytes $block `,` $combine
    `captures` `(` ($captures^ `:` type($captures))? `)` attr-dict
  }];
}

def EWRT_SweepRowsOp : EWRT_LaunchOp<"sweep_rows", [AttrSizedOperandSegments]> {
  let summary = "Runs kernels on every destination";
  let description = [{
    `rows` computes whole rows. `long_rows` has two kernels for each pass over
    a row that is cut into parts: one reduces a part into a state of
    `state_bytes`, and one combines the states. `direct` has the three kernels
    that start, update and finish the `accumulators` of ungrouped edges.

    The captures at the positions `arriving` are read only at the sources, and
    need not be complete. Their numbers of rows are dynamic.
  }];
  let arguments = (ins EWRT_GraphType:$graph, Index:$width, Index:$state_bytes,
                       FlatSymbolRefAttr:$rows,
                       FlatSymbolRefArrayAttr:$long_rows,
                       OptionalAttr<FlatSymbolRefArrayAttr>:$direct,
                       Optional<AnyMemRef>:$accumulators,
                       Variadic<EWRT_Packable>:$captures, UnitAttr:$in_tile,
                       OptionalAttr<DenseI32ArrayAttr>:$arriving);
  let assemblyFormat = [{
    $graph (`in_tile` $in_tile^)?
    `width` $width `state_bytes` $state_bytes
    `rows` $rows `long_rows` $long_rows
    (`direct` $direct^ `into` $accumulators `:` type($accumulators))?
    (`arriving` $arriving^)?
    `captures` `(` ($captures^ `:` type($captures))? `)` attr-dict
  }];
  let hasVerifier = 1;
}

def EWRT_SweepTilesOp : EWRT_LaunchOp<"sweep_tiles"> {
  let summary = "Runs a function on every tile of the edges";
  let description = [{
    `EwrtTiledSweep` explains the attributes. The `cut` is `edges`, `rows` or
    `pieces`. The `body` is like a kernel, but may launch others on its tile.
  }];
  let arguments = (ins EWRT_GraphType:$graph,
                       ConfinedAttr<I64Attr, [IntPositive]>:$size,
                       StrAttr:$cut, I64Attr:$scratch_bytes,
                       I64Attr:$state_bytes, FlatSymbolRefAttr:$body,
                       Variadic<EWRT_Packable>:$captures);
  let assemblyFormat = [{
    $graph `size` $size `cut` $cut `scratch_bytes` $scratch_bytes
    `state_bytes` $state_bytes $body
    `captures` `(` ($captures^ `:` type($captures))? `)` attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Returns the `EwrtTileCut`.
    std::optional<int64_t> getCutNumber();
  }];
}

def EWRT_GpuCodeOp : EWRT_Op<"gpu_code", [Symbol]> {
  let summary = "The PTX of a `gpu.module`";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$ptx);
  let assemblyFormat = "$sym_name $ptx attr-dict";
}

def EWRT_GpuSweepOp : EWRT_LaunchOp<"gpu_sweep", [AttrSizedOperandSegments]> {
  let summary = "Runs the kernels of a sweep on a GPU";
  let description = [{
    `code` is a `gpu.module` or an `ewrt.gpu_code`. `EwrtGpuSweep` says which
    kernels each traversal has. A guard is a location that is named by its
    message.
  }];
  let arguments = (ins StrAttr:$traversal, StrAttr:$place,
                       Optional<EWRT_GraphType>:$graph, Index:$num_threads,
                       Index:$state_bytes, FlatSymbolRefAttr:$code,
                       StrArrayAttr:$kernels, OptionalAttr<ArrayAttr>:$guards,
                       Variadic<EWRT_Packable>:$captures);
  let assemblyFormat = [{
    $traversal ($graph^)? `on` $place `threads` $num_threads
    `state_bytes` $state_bytes $code $kernels (`guards` $guards^)?
    `captures` `(` ($captures^ `:` type($captures))? `)` attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Returns the `EwrtTraversal`.
    std::optional<int64_t> getTraversalNumber();
  }];
}

def EWRT_Matrix : MemRefRankOf<[AnyFloat, I16], [2]>;

def EWRT_MatmulOp : EWRT_Op<"matmul"> {
  let summary = "A product of matrices on a GPU, by its library";
  let description = [{
    Elements of i16 stand for bf16.
  }];
  let arguments = (ins EWRT_Matrix:$left, UnitAttr:$is_left_transposed,
                       EWRT_Matrix:$right, UnitAttr:$is_right_transposed,
                       EWRT_Matrix:$output);
  let assemblyFormat = [{
    $left (`transposed` $is_left_transposed^)? `,`
    $right (`transposed` $is_right_transposed^)? `into` $output attr-dict
    `:` type($left) `,` type($right) `,` type($output)
  }];
}

def EWRT_UnpackOp : EWRT_Op<"unpack", [Pure]> {
  let summary = "Reads the values of a pack";
  let description = [{
    A pack is a sequence of 8-byte words. A scalar takes one. A memref takes one
    for its address and one for each dynamic extent.
  }];
  let arguments = (ins EWRT_PackType:$pack);
  let results = (outs Variadic<EWRT_Packable>:$values);
  let assemblyFormat = "$pack attr-dict `:` type($values)";
}

def EWRT_ReportEdgeOp : EWRT_Op<"report_edge"> {
  let summary = "Notes an edge that a kernel cannot compute";
  let description = [{
    The kernel goes on. Its launch then fails with the lowest such edge, or
    without one if that is -1.
  }];
  let arguments = (ins Index:$edge, StrAttr:$message);
  let assemblyFormat = "$edge `,` $message attr-dict";
}

#endif // EDGEWISE_DIALECT_EWRT_IR_EWRTOPS_TD
