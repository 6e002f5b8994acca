add_edgewise_compiler_library(EdgewiseCPUCodegen
  CPUKernel.cpp
  CPUSweepKernels.cpp
  OutlineTiled.cpp
  ScheduleCPU.cpp
  SweepToLoops.cpp
  Target.cpp
  Tiling.cpp

  LINK_LIBS EdgewiseCodegen LLVMAArch64CodeGen LLVMX86CodeGen
)
