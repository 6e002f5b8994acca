add_edgewise_compiler_library(EdgewiseEWDialect
  EW/Canonicalize.cpp
  EW/EWDialect.cpp
  EW/EWOps.cpp
  EW/MessagePassing.cpp

  LINK_LIBS MLIRDialect MLIRIR MLIRTensorDialect
)

add_edgewise_compiler_library(EdgewiseSweepDialect
  Sweep/Analysis.cpp
  Sweep/BufferizableOpInterfaceImpl.cpp
  Sweep/Draft.cpp
  Sweep/GenericOp.cpp
  Sweep/Shapes.cpp
  Sweep/SweepDialect.cpp
  Sweep/SweepOps.cpp

  LINK_LIBS MLIRBufferizationDialect MLIRSCFDialect MLIRTensorDialect
)

add_edgewise_compiler_library(EdgewiseEWRTDialect
  EWRT/EWRT.cpp

  LINK_LIBS MLIRFunctionInterfaces MLIRIR
)
