edgewise_tablegen(EWRTPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name EWRT"
)
edgewise_reference(ewrt-passes Passes.td -gen-pass-doc)
