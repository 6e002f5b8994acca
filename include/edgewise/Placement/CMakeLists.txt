edgewise_tablegen(EdgewisePlacementPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name Placement"
)
edgewise_reference(placement Passes.td -gen-pass-doc)
