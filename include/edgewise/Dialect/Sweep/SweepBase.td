//===- SweepBase.td - Types and attributes of sweeps -------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_SWEEPBASE_TD
#define EDGEWISE_DIALECT_SWEEP_SWEEPBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Sweep_Dialect : Dialect {
  let name = "sweep";
  let cppNamespace = "::mlir::sweep";
  let summary = "Structured computations over the edges of a graph";
  let description = [{
    Every named op lowers to `sweep.generic`, so that an optimization or a back
    end written for that one op serves them all. The dialect is internal, and
    may change between releases.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

def Sweep_GraphType : TypeDef<Sweep_Dialect, "Graph"> {
  let mnemonic = "graph";
  let summary = "a list of edges";
}

def Sweep_PerEdgeType : TypeDef<Sweep_Dialect, "PerEdge"> {
  let mnemonic = "per_edge";
  let summary = "a value for each edge of the current destination";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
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
    I32EnumAttrCase<"Destination", 2, "destination">,
    I32EnumAttrCase<"Uniform", 3, "uniform">]>;

def Sweep_Reducer : Sweep_Enum<"Reducer", "what a sweep does with a value", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Max", 1, "max">,
    I32EnumAttrCase<"Min", 2, "min">,
    I32EnumAttrCase<"Keep", 3, "keep">]>;

def Sweep_Traversal : Sweep_Enum<"Traversal", "how the edges are visited", [
    I32EnumAttrCase<"Edges", 0, "edges">,
    I32EnumAttrCase<"Grouped", 1, "grouped">,
    I32EnumAttrCase<"Direct", 2, "direct">]>;

def Sweep_AccessAttr : AttrDef<Sweep_Dialect, "Access"> {
  let mnemonic = "access";
  let summary = "How a sweep indexes an operand";
  let description = [{
    The domain picks the operand's row: that of the current edge's `source`, of
    the `edge` itself or of its `destination`. A `uniform` operand has no row
    axis. The map takes the sweep's feature axes to the operand's, in the same
    order; a result of 0 stands for an extent of 1.

    A map cannot say that an extent is 1 only at run time. `stretch` lists the
    sweep's axes along which that may be so.
  }];
  let parameters = (ins EnumParameter<Sweep_Domain>:$domain,
                        "::mlir::AffineMap":$map,
                        ArrayRefParameter<"unsigned">:$stretch);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;

  let extraClassDeclaration = [{
    /// Returns the operand's axis that the sweep's `axis` indexes, if any.
    std::optional<unsigned> getOperandAxis(unsigned axis) const;

    /// Returns whether the operand's row changes from edge to edge of a
    /// destination.
    bool variesByEdge() const {
      return getDomain() == Domain::Source || getDomain() == Domain::Edge;
    }

    bool stretches(unsigned axis) const {
      return ::llvm::is_contained(getStretch(), axis);
    }

    /// Like `parse` and `print`, without the angle brackets.
    static AccessAttr parseBare(::mlir::AsmParser &parser);
    void printBare(::mlir::AsmPrinter &printer) const;
  }];
}

def Sweep_ScheduleAttr : AttrDef<Sweep_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a sweep runs on a CPU";
  let description = [{
    No field changes a result's bits.

    - `traversal`: `edges` visits the edges in the caller's order, and suits
      only a sweep that reduces nothing. `grouped` goes destination by
      destination. `direct` also lets the runtime skip the grouping and reduce
      straight into the result.
    - `lanes`: the elements of one vector.
    - `vectors`: how many vectors of features are computed in one pass over a
      row's edges.
    - `prefetch`: how many edges ahead rows are prefetched, or 0.
    - `predicated`: whether the target masks any load or store at no cost.
  }];
  let parameters = (ins EnumParameter<Sweep_Traversal>:$traversal,
                        "unsigned":$lanes,
                        "unsigned":$vectors,
                        DefaultValuedParameter<"unsigned", "0">:$prefetch,
                        DefaultValuedParameter<"bool", "false">:$predicated);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

#endif // EDGEWISE_DIALECT_SWEEP_SWEEPBASE_TD
