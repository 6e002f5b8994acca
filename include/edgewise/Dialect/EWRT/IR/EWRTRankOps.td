//===- EWRTRankOps.td - Collectives and halos --------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EWRT_IR_EWRTRANKOPS_TD
#define EDGEWISE_DIALECT_EWRT_IR_EWRTRANKOPS_TD

include "edgewise/Dialect/EWRT/IR/EWRTBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def EWRT_HaloType : EWRT_Type<"Halo", "halo", "the rows that some indices name">;

// Free of effects on tensors, which lets such work be shared and cached.
class EWRT_ArrayOp<string mnemonic, list<Trait> traits = []>
    : EWRT_Op<mnemonic,
              traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]>;

def EWRT_WorldOp : EWRT_Op<"world", [Pure]> {
  let summary = "This process's rank, or the `size` of its job";
  let arguments = (ins UnitAttr:$wants_size);
  let results = (outs Index:$result);
  let assemblyFormat = "(`size` $wants_size^)? attr-dict";
}

def EWRT_CollectiveOp : EWRT_ArrayOp<"collective"> {
  let summary = "An allgather or, given `rows`, a reduce_scatter";
  let description = [{
    An empty group is the world. `dtype` is the `EwDType` that the members must
    agree on. It has side effects, on tensors too.
  }];
  let arguments = (ins AnyShaped:$block, Optional<Index>:$rows,
                       DenseI32ArrayAttr:$group, I64Attr:$dtype);
  let results = (outs AnyShaped:$result);
  let assemblyFormat = [{
    $block (`rows` $rows^)? `group` $group `dtype` $dtype attr-dict
    `:` type($block) `->` type($result)
  }];
}

def EWRT_NodeCountOp : EWRT_Op<"node_count", [Pure]> {
  let summary = "How many of the first `whole` nodes this rank has";
  let description = [{
    It has those from `first_node` up to `end_node`, unless the runtime has been
    given a partition.
  }];
  let arguments = (ins Index:$first_node, Index:$end_node, Index:$whole);
  let results = (outs Index:$count);
  let assemblyFormat = "`from` $first_node `to` $end_node `of` $whole attr-dict";
}

def EWRT_HaloOp : EWRT_ArrayOp<"halo"> {
  let summary = "Names the rows at one end of a rank's edges";
  let description = [{
    The rank has the rows that `ewrt.node_count` counts. An `owned` end names
    only those; any other makes *visible* the rows of other ranks that it needs.
    A row counts as *shared* once for each rank that sees it.

    `edge_numbers` say, for errors, which edges of the whole graph these are. A
    binding keeps a `static` halo under its `site`.
  }];
  let arguments = (ins StrAttr:$end_name, AnyShaped:$indices, Index:$first_row,
                       Index:$end_row, Optional<AnyShaped>:$edge_numbers,
                       UnitAttr:$is_owned, DefaultValuedAttr<I64Attr, "0">:$site,
                       UnitAttr:$is_static, UnitAttr:$copy);
  let results = (outs EWRT_HaloType:$halo);
  let assemblyFormat = [{
    (`owned` $is_owned^)? $end_name $indices `from` $first_row `to` $end_row
    (`numbered` $edge_numbers^ `:` type($edge_numbers))? attr-dict
    `:` type($indices)
  }];
}

def EWRT_HaloCheckOp : EWRT_Op<"halo_check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails if an index of a halo is out of range";
  let arguments = (ins EWRT_HaloType:$halo, Index:$bound);
  let assemblyFormat = "$halo `in` $bound attr-dict";
}

def EWRT_HaloCountOp : EWRT_Op<"halo_count", [NoMemoryEffect]> {
  let summary = "The number of visible rows, or of `shared` ones";
  let arguments = (ins EWRT_HaloType:$halo, UnitAttr:$is_shared);
  let results = (outs Index:$count);
  let assemblyFormat = "(`shared` $is_shared^)? $halo attr-dict";
}

class EWRT_FillOp<string mnemonic>
    : EWRT_ArrayOp<mnemonic, [DestinationStyleOpInterface]> {
  let results = (outs Optional<AnyRankedTensor>:$result);
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
  }];
}

def EWRT_NodeListOp : EWRT_FillOp<"node_list"> {
  let summary = "The numbers of this rank's first nodes, as i64";
  let arguments = (ins Index:$first_node, AnyShaped:$output);
  let assemblyFormat = [{
    `from` $first_node `into` $output attr-dict
    `:` type($output) (`->` type($result)^)?
  }];
}

def EWRT_HaloListOp : EWRT_FillOp<"halo_list"> {
  let summary = "The visible row of each edge, or the own row of each `shared` one";
  let arguments = (ins EWRT_HaloType:$halo, UnitAttr:$is_shared,
                       AnyShaped:$output);
  let assemblyFormat = [{
    (`shared` $is_shared^)? $halo `into` $output attr-dict
    `:` type($output) (`->` type($result)^)?
  }];
}

def EWRT_HaloMoveOp : EWRT_FillOp<"halo_move"> {
  let summary = "Makes a rank's rows visible, or sends visible rows back as `shared`";
  let description = [{
    All ranks must run it together. `whole_rows`, which is the same on all, makes
    them agree on when a cached result is out of date.

    If it only `starts`, the output is *arriving*: it lacks rows, and refers to
    the input, until an `ewrt.await`.
  }];
  let arguments = (ins EWRT_HaloType:$halo, UnitAttr:$is_shared,
                       AnyShaped:$input, Index:$whole_rows, AnyShaped:$output,
                       UnitAttr:$starts);
  let assemblyFormat = [{
    (`starts` $starts^)? (`shared` $is_shared^)?
    $halo `,` $input `of` $whole_rows `into` $output
    attr-dict `:` type($input) `,` type($output) (`->` type($result)^)?
  }];
}

def EWRT_AwaitOp : EWRT_Op<"await", [MemoryEffects<[MemWrite]>]> {
  let summary = "Completes a buffer, if it is arriving";
  let arguments = (ins AnyMemRef:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

#endif // EDGEWISE_DIALECT_EWRT_IR_EWRTRANKOPS_TD
