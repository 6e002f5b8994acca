add_edgewise_compiler_library(EdgewiseCPUCodegen
  CPUKernel.cpp
  Schedule.cpp
  SweepKernels.cpp
  SweepToLoops.cpp
  Target.cpp
  Tiling.cpp

  LINK_LIBS EdgewiseCodegen LLVMX86CodeGen
)
