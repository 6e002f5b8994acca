edgewise_tablegen(EWOpsIncGen EWOps.td
  EWDialect.h.inc -gen-dialect-decls
  EWDialect.cpp.inc -gen-dialect-defs
  EWAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=ew"
  EWAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=ew"
  EWTypes.h.inc "-gen-typedef-decls -typedefs-dialect=ew"
  EWTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=ew"
  EWOps.h.inc -gen-op-decls
  EWOps.cpp.inc -gen-op-defs
)
edgewise_tablegen(EWBaseIncGen EWBase.td
  EWEnums.h.inc -gen-enum-decls
  EWEnums.cpp.inc -gen-enum-defs
  EWInterfaces.h.inc -gen-op-interface-decls
  EWInterfaces.cpp.inc -gen-op-interface-defs
)
edgewise_reference(ew EWOps.td -gen-dialect-doc -dialect=ew)
