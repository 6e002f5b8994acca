edgewise_tablegen(SweepPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name Sweep"
)
edgewise_reference(sweep-passes Passes.td -gen-pass-doc)
