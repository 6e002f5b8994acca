add_edgewise_compiler_library(EdgewisePipelines
  Pipelines.cpp
  Registration.cpp

  LINK_LIBS
  EdgewiseConversion
  EdgewiseCPUCodegen
  EdgewiseTransforms
  MLIRArithTransforms
  MLIRBufferizationPipelines
  MLIRBufferizationToMemRef
  MLIRFuncInlinerExtension
  MLIRSCFToControlFlow
  MLIRSCFTransforms
  MLIRTensorInferTypeOpInterfaceImpl
  MLIRTensorTransforms
  MLIRTransforms
)
