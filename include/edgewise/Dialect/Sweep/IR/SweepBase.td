//===- SweepBase.td - Types and attributes of sweeps -------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_IR_SWEEPBASE_TD
#define EDGEWISE_DIALECT_SWEEP_IR_SWEEPBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Sweep_Dialect : Dialect {
  let name = "sweep";
  let cppNamespace = "::mlir::sweep";
  let summary = "Structured computations over the edges of a graph";
  let description = [{
    All arithmetic on tensors lowers to `sweep.generic`, so that a gradient, a
    fusion or a back end written for that one op serves it all. The dialect is
    internal, and may change between releases.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;

  let extraClassDeclaration = [{
    /// What `--sweep-await-arrivals` puts on a `sweep.generic`.
    static constexpr ::llvm::StringLiteral kArrivingAttrName = "sweep.arriving";
  }];
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

def Sweep_GraphType : TypeDef<Sweep_Dialect, "Graph"> {
  let mnemonic = "graph";
  let summary = "a list of edges";
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

class Sweep_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = Sweep_Dialect.cppNamespace;
}

def Sweep_Domain : Sweep_Enum<"Domain", "what picks an operand's row", [
    I32EnumAttrCase<"Source", 0, "source">,
    I32EnumAttrCase<"Edge", 1, "edge">,
    I32EnumAttrCase<"Slot", 2, "slot">,
    I32EnumAttrCase<"Destination", 3, "destination">,
    I32EnumAttrCase<"Uniform", 4, "uniform">,
    I32EnumAttrCase<"Lookup", 5, "lookup">]>;

def Sweep_Ties : Sweep_Enum<"Ties", "who gets an extremum's gradient", [
    I32EnumAttrCase<"All", 0, "all">,
    I32EnumAttrCase<"Split", 1, "split">,
    I32EnumAttrCase<"None", 2, "none">,
    I32EnumAttrCase<"SplitWithZero", 3, "split_with_zero">]>;

def Sweep_Traversal : Sweep_Enum<"Traversal", "how the edges are visited", [
    I32EnumAttrCase<"Dense", 0, "dense">,
    I32EnumAttrCase<"Edges", 1, "edges">,
    I32EnumAttrCase<"Total", 2, "total">,
    I32EnumAttrCase<"Grouped", 3, "grouped">,
    I32EnumAttrCase<"Direct", 4, "direct">]>;

def Sweep_AccessAttr : AttrDef<Sweep_Dialect, "Access"> {
  let mnemonic = "access";
  let summary = "How a sweep indexes an operand";
  let description = [{
    The domain picks the operand's row: that of the current edge's `source`, of
    the `edge` itself, of its `slot` among the edges grouped by destination, or
    of its `destination`. A `sweep.lookup` in the body picks the row of a `lookup`
    operand, and a `uniform` one has no row axis. The map takes the sweep's
    feature axes to the operand's; a result of 0 stands for an extent of 1.

    A map cannot say that an extent is 1 only at run time. `stretch` lists the
    sweep's axes along which that may be so.
  }];
  let parameters = (ins EnumParameter<Sweep_Domain>:$domain,
                        "::mlir::AffineMap":$map,
                        ArrayRefParameter<"unsigned">:$stretch);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;

  let extraClassDeclaration = [{
    /// Like `parse` and `print`, without the angle brackets.
    static AccessAttr parseBare(::mlir::AsmParser &parser);
    void printBare(::mlir::AsmPrinter &printer) const;
  }];
}

def Sweep_ScheduleAttr : AttrDef<Sweep_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a sweep runs";
  let description = [{
    No field changes a result's bits.

    - `traversal`: `dense` is for an op without a graph. `edges` visits the
      edges in the caller's order and reduces nothing; `total` does so and
      reduces them all. `grouped` goes destination by destination. `direct`
      also lets the runtime skip the grouping and reduce straight into the
      result.
    - `lanes`: the elements of one vector.
    - `vectors`: how many vectors of features are computed in one pass over a
      row's edges.
    - `prefetch`: how many edges ahead rows are prefetched or, in a
      transposition, how many elements; or 0. On a GPU, how many edges a thread
      loads at once.
    - `predicated`: whether the target masks any load or store at no cost.
    - `threads`: on a GPU, how many threads share a row.
  }];
  let parameters = (ins EnumParameter<Sweep_Traversal>:$traversal,
                        "unsigned":$lanes,
                        "unsigned":$vectors,
                        DefaultValuedParameter<"unsigned", "0">:$prefetch,
                        DefaultValuedParameter<"bool", "false">:$predicated,
                        DefaultValuedParameter<"unsigned", "0">:$threads);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

#endif // EDGEWISE_DIALECT_SWEEP_IR_SWEEPBASE_TD
