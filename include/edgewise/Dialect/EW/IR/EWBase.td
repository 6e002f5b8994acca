//===- EWBase.td - The ew dialect's shared definitions -----*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EWBASE_TD
#define EDGEWISE_DIALECT_EW_IR_EWBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def EW_Dialect : Dialect {
  let name = "ew";
  let cppNamespace = "::mlir::ew";
  let summary = "Graph message passing on tensors";
  let description = [{
    The dialect that users write. Edge `e` goes from node `src[e]` to node
    `dst[e]`. Axis 0 of a tensor counts its rows, one for each node or edge;
    the other axes are its features. `docs/semantics.md` has the rules that all
    ops share: broadcasting, element types, errors and determinism.

    `{ew.static}` on a function's argument promises that the argument stays the
    same from call to call, so that work which depends only on such arguments
    is done once. `{ew.arriving}` lets a caller pass the argument while rows of
    other ranks are still on their way, as `ewExpectArrivals` describes.
    `{ew.place = "cuda:0"}` pins an op whose result has no place.
  }];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
  let hasCanonicalizer = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasRegionArgAttrVerify = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;

  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kStaticAttrName = "ew.static";
    static constexpr ::llvm::StringLiteral kArrivingAttrName = "ew.arriving";
    static constexpr ::llvm::StringLiteral kPlaceAttrName = "ew.place";
    /// The compiler's own: an actual argument's extents, or an integer's value.
    static constexpr ::llvm::StringLiteral kExampleAttrName = "ew.example";
    /// The compiler's own: the split and the `EwRole` of an argument or result.
    static constexpr ::llvm::StringLiteral kShardAttrName = "ew.shard";
    /// The compiler's own: marks a result that only the gradient reads.
    static constexpr ::llvm::StringLiteral kSavedAttrName = "ew.saved";
    /// The compiler's own: a function's type from before it lost encodings.
    static constexpr ::llvm::StringLiteral kDeclaredAttrName = "ew.declared";
  }];
}

class EW_Op<string mnemonic, list<Trait> traits = []>
    : Op<EW_Dialect, mnemonic, traits>;

def EW_Layout : I32EnumAttr<"Layout", "a layout", [
    I32EnumAttrCase<"NCHW", 0, "nchw">,
    I32EnumAttrCase<"NHWC", 1, "nhwc">]> {
  let cppNamespace = EW_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}

def EW_MessageKind : I32EnumAttr<"MessageKind", "a message op", [
    I32EnumAttrCase<"Add", 0, "add">,
    I32EnumAttrCase<"Sub", 1, "sub">,
    I32EnumAttrCase<"Mul", 2, "mul">,
    I32EnumAttrCase<"Div", 3, "div">]> {
  let cppNamespace = EW_Dialect.cppNamespace;
}

def EW_ReduceKind : I32EnumAttr<"ReduceKind", "a reduce op", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Mean", 1, "mean">,
    I32EnumAttrCase<"Max", 2, "max">,
    I32EnumAttrCase<"Min", 3, "min">]> {
  let cppNamespace = EW_Dialect.cppNamespace;
}

def EW_TieRule : I32EnumAttr<"TieRule", "a rule for ties", [
    I32EnumAttrCase<"All", 0, "all">,
    I32EnumAttrCase<"Split", 1, "split">,
    I32EnumAttrCase<"SplitWithZero", 2, "split_with_zero">]> {
  let cppNamespace = EW_Dialect.cppNamespace;
}

def EW_Ties : DefaultValuedAttr<EW_TieRule, "TieRule::All">;

def EW_Floats : RankedTensorOf<[F16, BF16, F32, F64]>;
def EW_FloatRows : Non0RankedTensorOf<[F16, BF16, F32, F64]>;
def EW_Rows : Non0RankedTensorOf<[F16, BF16, F32, F64, I32, I64]>;
def EW_Indices : 1DTensorOf<[I32, I64]>;
def EW_Counts : 1DTensorOf<[I32]>;

def EW_TransformOpInterface : OpInterface<"TransformOpInterface"> {
  let cppNamespace = EW_Dialect.cppNamespace;
  let description = [{
    An op that gives its one operand the element type, layout and place of its
    one result.
  }];
  let extraClassDeclaration = [{
    ::mlir::Value getInput() { return getOperation()->getOperand(0); }
    ::mlir::Value getOutput() { return getOperation()->getResult(0); }
  }];
}

def EW_MessagePassingOpInterface : OpInterface<"MessagePassingOpInterface"> {
  let cppNamespace = EW_Dialect.cppNamespace;
  let description = [{
    An op that forms a message on every edge, and either returns the messages
    or reduces those of each destination. Verification, canonicalization and
    lowering work on its description, and so exist once for all such ops.
  }];
  let methods = [
    InterfaceMethod<"Returns the role of each operand.",
                    "::mlir::ew::MessagePassing", "describe">
  ];
  let verify = [{ return ::mlir::cast<ConcreteOp>($_op).describe().verify($_op); }];
  // Runs after the operands' types have been verified.
  let verifyWithRegions = 1;
}

#endif // EDGEWISE_DIALECT_EW_IR_EWBASE_TD
