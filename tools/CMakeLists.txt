add_library(EdgewiseTool STATIC
  common/Execute.cpp
  common/Inputs.cpp
  common/Job.cpp
  common/NodeCuts.cpp
  common/Options.cpp
  common/Runner.cpp
  common/Shards.cpp
  common/Tool.cpp
)
target_include_directories(EdgewiseTool PUBLIC common)
target_link_libraries(EdgewiseTool PUBLIC EdgewiseIO EdgewiseRuntime PRIVATE EdgewisePartition)

add_executable(edgewise-exec edgewise-exec/edgewise-exec.cpp)
target_link_libraries(edgewise-exec PRIVATE EdgewiseTool)

if(NOT EDGEWISE_BUILD_COMPILER)
  return()
endif()

add_executable(edgewise-opt edgewise-opt/edgewise-opt.cpp)
target_link_libraries(edgewise-opt PRIVATE EdgewiseCompiler)

add_library(EdgewiseSource STATIC common/Source.cpp)
target_link_libraries(EdgewiseSource PUBLIC EdgewiseTool EdgewiseCompiler)

add_executable(edgewise-run edgewise-run/edgewise-run.cpp)
target_link_libraries(edgewise-run PRIVATE EdgewiseSource)

add_executable(edgewise-compile edgewise-compile/edgewise-compile.cpp)
target_link_libraries(edgewise-compile PRIVATE EdgewiseSource)

add_executable(edgewise-kernels edgewise-kernels/edgewise-kernels.cpp)
edgewise_use_mlir(edgewise-kernels)
target_link_libraries(edgewise-kernels PRIVATE
  EdgewiseCUDACodegen MLIRParser MLIRSCFToControlFlow)
target_link_options(edgewise-kernels PRIVATE LINKER:--gc-sections,--as-needed)
set_property(TARGET edgewise-kernels PROPERTY
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
