add_edgewise_compiler_library(EdgewiseCUDACodegen
  CompileKernels.cpp
  EdgeLoop.cpp
  ExtractMatmuls.cpp
  GPUKernel.cpp
  GPUSweepKernels.cpp
  KernelsToNVVM.cpp
  Libdevice.cpp
  ScheduleCUDA.cpp
  SweepToGPU.cpp
  ThreadMap.cpp
  Transposition.cpp
  TreeFolds.cpp

  LINK_LIBS
  EdgewiseCodegen
  LLVMLinker
  LLVMNVPTXCodeGen
  MLIRArithToLLVM
  MLIRBuiltinToLLVMIRTranslation
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUToLLVMIRTranslation
  MLIRGPUToNVVMTransforms
  MLIRLLVMToLLVMIRTranslation
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRNVVMToLLVMIRTranslation
  MLIRUBToLLVM
  MLIRVectorToLLVM
)

# The compiler carries libdevice, so that it needs no toolkit where it runs.
find_file(EDGEWISE_LIBDEVICE libdevice.10.bc
  HINTS ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda /usr/lib/cuda
  PATH_SUFFIXES nvvm/libdevice)
if(EDGEWISE_LIBDEVICE)
  set_property(SOURCE Libdevice.cpp PROPERTY
    COMPILE_OPTIONS -Wno-c23-extensions -DEDGEWISE_LIBDEVICE="${EDGEWISE_LIBDEVICE}")
endif()
