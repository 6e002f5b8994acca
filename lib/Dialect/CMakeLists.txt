add_edgewise_compiler_library(EdgewiseEWDialect
  EW/BufferizableOpInterfaceImpl.cpp
  EW/Canonicalize.cpp
  EW/Effects.cpp
  EW/EWDialect.cpp
  EW/EWOps.cpp
  EW/Labels.cpp
  EW/MessagePassing.cpp
  EW/PlaceOps.cpp
  EW/TransformOps.cpp
  LINK_LIBS MLIRBufferizationDialect MLIRDialect MLIRIR MLIRTensorDialect
)

add_edgewise_compiler_library(EdgewiseSweepDialect
  Sweep/Analysis.cpp
  Sweep/BufferizableOpInterfaceImpl.cpp
  Sweep/Draft.cpp
  Sweep/GenericOp.cpp
  Sweep/Shapes.cpp
  Sweep/SweepDialect.cpp
  Sweep/SweepOps.cpp
  Sweep/Work.cpp

  LINK_LIBS EdgewiseEWDialect MLIRSCFDialect
)

add_edgewise_compiler_library(EdgewiseEWRTDialect
  EWRT/BufferizableOpInterfaceImpl.cpp
  EWRT/EWRT.cpp
  LINK_LIBS EdgewiseEWDialect MLIRFunctionInterfaces
)
