add_edgewise_compiler_library(EdgewiseEWRTDialect
  IR/EWRT.cpp
  Transforms/BufferizableOpInterfaceImpl.cpp
  Transforms/LowerSignatures.cpp

  LINK_LIBS
  EdgewiseEWDialect
  MLIRFuncDialect
  MLIRFunctionInterfaces
)
