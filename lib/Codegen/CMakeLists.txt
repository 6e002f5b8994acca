add_edgewise_compiler_library(EdgewiseCodegen
  Backend.cpp
  EdgePass.cpp
  Evaluator.cpp
  ExpandArithmetic.cpp
  FeatureSpace.cpp
  Kernel.cpp
  Reducers.cpp
  Tile.cpp
  TileMemory.cpp

  LINK_LIBS
  EdgewiseTransforms
  LLVMPasses
  MLIRArithTransforms
  MLIRMathTransforms
  MLIRSCFDialect
  MLIRTransformUtils
  MLIRVectorDialect
)

add_subdirectory(CPU)
add_subdirectory(CUDA)
