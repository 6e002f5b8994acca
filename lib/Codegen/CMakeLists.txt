add_edgewise_compiler_library(EdgewiseCodegen
  Common/Backend.cpp
  Common/BodyEmitter.cpp
  Common/EdgePass.cpp
  Common/ExpandArithmetic.cpp
  Common/FeatureSpace.cpp
  Common/Kernel.cpp
  Common/LowerSweeps.cpp
  Common/Reducers.cpp
  Common/Tile.cpp
  Common/TileMemory.cpp
  Common/VectorMath.cpp

  LINK_LIBS
  EdgewiseSweepDialect
  LLVMPasses
  MLIRArithTransforms
  MLIRMathTransforms
  MLIRSCFDialect
  MLIRTransformUtils
  MLIRVectorDialect
)

add_subdirectory(CPU)
add_subdirectory(CUDA)
