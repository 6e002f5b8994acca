edgewise_tablegen(EdgewiseCodegenPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name Codegen"
)
edgewise_reference(codegen Passes.td -gen-pass-doc)
