edgewise_tablegen(EdgewiseConversionPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name Conversion"
)
edgewise_reference(conversions Passes.td -gen-pass-doc)
