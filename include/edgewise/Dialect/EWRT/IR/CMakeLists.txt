edgewise_tablegen(EWRTOpsIncGen EWRTOps.td
  EWRTDialect.h.inc -gen-dialect-decls
  EWRTDialect.cpp.inc -gen-dialect-defs
  EWRTOps.h.inc -gen-op-decls
  EWRTOps.cpp.inc -gen-op-defs
  EWRTTypes.h.inc -gen-typedef-decls
  EWRTTypes.cpp.inc -gen-typedef-defs
)
edgewise_reference(ewrt EWRTOps.td -gen-dialect-doc -dialect=ewrt)
