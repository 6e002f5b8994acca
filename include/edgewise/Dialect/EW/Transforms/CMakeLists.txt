edgewise_tablegen(EWPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name EW"
)
edgewise_reference(ew-passes Passes.td -gen-pass-doc)
