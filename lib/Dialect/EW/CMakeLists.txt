add_edgewise_compiler_library(EdgewiseEWDialect
  IR/Canonicalize.cpp
  IR/Effects.cpp
  IR/Encoding.cpp
  IR/EWDialect.cpp
  IR/EWOps.cpp
  IR/GradientOp.cpp
  IR/MessagePassing.cpp
  IR/PlaceOps.cpp
  IR/TransformOps.cpp
  Utils/ControlFlow.cpp
  Utils/Provenance.cpp

  LINK_LIBS
  MLIRBufferizationDialect
  MLIRDialect
  MLIRIR
  MLIRSCFDialect
  MLIRTensorDialect
)

add_edgewise_compiler_library(EdgewiseEWTransforms
  Transforms/BufferizableOpInterfaceImpl.cpp
  Transforms/InsertTransforms.cpp
  Transforms/PropagateLayouts.cpp
  Transforms/SimplifyTransforms.cpp
  Transforms/Specialize.cpp
  Transforms/TransformChains.cpp
  Transforms/VerifyInput.cpp
  Transforms/VerifyPlacement.cpp

  LINK_LIBS
  EdgewisePlacement
  MLIRLinalgDialect
)
