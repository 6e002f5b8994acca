edgewise_tablegen(EdgewiseTransformsPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name Transforms"
)
edgewise_reference(transforms Passes.td -gen-pass-doc)
