edgewise_tablegen(SweepOpsIncGen SweepOps.td
  SweepDialect.h.inc -gen-dialect-decls
  SweepDialect.cpp.inc -gen-dialect-defs
  SweepOps.h.inc -gen-op-decls
  SweepOps.cpp.inc -gen-op-defs
)
edgewise_tablegen(SweepBaseIncGen SweepBase.td
  SweepEnums.h.inc -gen-enum-decls
  SweepEnums.cpp.inc -gen-enum-defs
  SweepAttrs.h.inc -gen-attrdef-decls
  SweepAttrs.cpp.inc -gen-attrdef-defs
  SweepTypes.h.inc -gen-typedef-decls
  SweepTypes.cpp.inc -gen-typedef-defs
)
edgewise_reference(sweep SweepOps.td -gen-dialect-doc -dialect=sweep)
