//===- EWRankOps.td - Ranks and their collectives ----------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EWRANKOPS_TD
#define EDGEWISE_DIALECT_EW_IR_EWRANKOPS_TD

include "edgewise/Dialect/EW/IR/EWAttrs.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def EW_RankOp : EW_Op<"rank", [Pure]> {
  let summary = "This process's number in its job";
  let description = [{
    0 unless a launcher such as `mpirun` has started it.

    ```mlir
    %rank = ew.rank
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def EW_WorldSizeOp : EW_Op<"world_size", [Pure]> {
  let summary = "The number of processes in the job";
  let description = [{
    ```mlir
    %size = ew.world_size
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

// Every member must call it, so it is never removed or reordered.
class EW_CollectiveOp<string mnemonic>
    : EW_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]> {
  let results = (outs AnyNon0RankedTensor:$result);
  let hasVerifier = 1;
}

def EW_AllgatherOp : EW_CollectiveOp<"allgather"> {
  let summary = "Joins the blocks of a group's members";
  let description = [{
    Each member gets all members' rows, in the group's order. The group is a
    list of distinct ranks, or `world`. The blocks may differ in their numbers
    of rows, and in nothing else.

    ```mlir
    %all = ew.allgather %rows group [2, 0, 1]
        : tensor<?x4xf32> -> tensor<?x4xf32>
    ```
  }];
  let arguments = (ins AnyNon0RankedTensor:$block, DenseI32ArrayAttr:$group);
  let assemblyFormat = [{
    $block `group` custom<Group>($group) attr-dict
    `:` type($block) `->` type($result)
  }];
}

def EW_ReduceScatterOp : EW_CollectiveOp<"reduce_scatter"> {
  let summary = "Sums the tensors of a group's members, and deals out the rows";
  let description = [{
    The sum is in the group's order, and so are the members' shares. Their
    `rows` must add up to those of the tensor.

    ```mlir
    %own = ew.reduce_scatter %x, %rows group world
        : tensor<?x4xf32> -> tensor<?x4xf32>
    ```
  }];
  let arguments = (ins AnyNon0RankedTensor:$block, Index:$rows,
                       DenseI32ArrayAttr:$group);
  let assemblyFormat = [{
    $block `,` $rows `group` custom<Group>($group) attr-dict
    `:` type($block) `->` type($result)
  }];
}

#endif // EDGEWISE_DIALECT_EW_IR_EWRANKOPS_TD
