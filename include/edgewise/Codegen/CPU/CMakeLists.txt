edgewise_tablegen(EdgewiseCPUCodegenPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name CPUCodegen"
)
edgewise_reference(cpu-codegen Passes.td -gen-pass-doc)
