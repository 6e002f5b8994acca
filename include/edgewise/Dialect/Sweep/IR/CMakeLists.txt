edgewise_tablegen(SweepOpsIncGen SweepOps.td
  SweepDialect.h.inc "-gen-dialect-decls -dialect=sweep"
  SweepDialect.cpp.inc "-gen-dialect-defs -dialect=sweep"
  SweepOps.h.inc -gen-op-decls
  SweepOps.cpp.inc -gen-op-defs
)
edgewise_tablegen(SweepBaseIncGen SweepBase.td
  SweepEnums.h.inc -gen-enum-decls
  SweepEnums.cpp.inc -gen-enum-defs
  SweepAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=sweep"
  SweepAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=sweep"
  SweepTypes.h.inc -gen-typedef-decls
  SweepTypes.cpp.inc -gen-typedef-defs
)
edgewise_reference(sweep SweepOps.td -gen-dialect-doc -dialect=sweep)
