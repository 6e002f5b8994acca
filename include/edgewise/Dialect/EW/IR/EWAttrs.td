//===- EWAttrs.td - Layouts and places ---------------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EWATTRS_TD
#define EDGEWISE_DIALECT_EW_IR_EWATTRS_TD

include "edgewise/Dialect/EW/IR/EWBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/TensorEncoding.td"

def EW_DataAttr : AttrDef<EW_Dialect, "Data", [
    DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "data";
  let summary = "A tensor's layout and place";
  let description = [{
    A tensor encoding, in which both fields are optional.

    - `layout` is `nchw` or `nhwc`, for a tensor of rank 4. The type's shape is
      in storage order. A tensor with no layout is taken as it is.
    - `place` is `"cpu"` or `"cuda:N"`; `"gpu:N"` means the same. On an op's
      result it pins the op. Arguments and results with none are on the host.

    ```mlir
    tensor<?x3x224x224xf16, #ew.data<layout = nchw, place = "cuda:0">>
    ```
  }];
  let parameters = (ins "std::optional<Layout>":$layout,
                        "std::optional<Place>":$place);
  let hasCustomAssemblyFormat = 1;
}

def EW_PlacesType : TypeDef<EW_Dialect, "Places"> {
  let mnemonic = "places";
  let summary = "a list of places";
}


#endif // EDGEWISE_DIALECT_EW_IR_EWATTRS_TD
