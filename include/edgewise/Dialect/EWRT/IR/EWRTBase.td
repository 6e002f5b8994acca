//===- EWRTBase.td - The runtime dialect and its types -----*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EWRT_IR_EWRTBASE_TD
#define EDGEWISE_DIALECT_EWRT_IR_EWRTBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def EWRT_Dialect : Dialect {
  let name = "ewrt";
  let cppNamespace = "::mlir::ewrt";
  let summary = "Calls into the Edgewise runtime";
  let description = [{
    Mirrors `edgewise/Runtime/ABI.h`. When an op fails, the enclosing function
    returns at once and the runtime frees what it held. Once signatures are
    lowered, the ops act on the call that is their function's first argument.
    The dialect is internal, and may change between releases.
  }];
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// On a `memref.alloc`, the position at which its function returns it.
    static constexpr ::llvm::StringLiteral kResultAttrName = "ewrt.result";
  }];
}

class EWRT_Type<string name, string typeMnemonic, string typeSummary>
    : TypeDef<EWRT_Dialect, name> {
  let mnemonic = typeMnemonic;
  let summary = typeSummary;
}

def EWRT_CallType : EWRT_Type<"Call", "call", "a call in progress">;
def EWRT_GraphType : EWRT_Type<"Graph", "graph", "a graph of the runtime">;
def EWRT_PackType : EWRT_Type<"Pack", "pack", "values passed to a kernel">;

def EWRT_Indices : MemRefRankOf<[I32, I64], [1]>;
def EWRT_Packable : AnyTypeOf<[AnyMemRef, AnySignlessIntegerOrIndex, AnyFloat,
                               EWRT_GraphType]>;

class EWRT_Op<string mnemonic, list<Trait> traits = []>
    : Op<EWRT_Dialect, mnemonic, traits>;

#endif // EDGEWISE_DIALECT_EWRT_IR_EWRTBASE_TD
