set(sources
  ABI.cpp
  Accelerator.cpp
  Call.cpp
  Collectives.cpp
  Copy.cpp
  CUDA/Allocator.cpp
  CUDA/Device.cpp
  CUDA/Driver.cpp
  Device.cpp
  DeviceGrouping.cpp
  Graph.cpp
  Grouping.cpp
  Halo.cpp
  Host.cpp
  Indices.cpp
  Interrupt.cpp
  KeptGraphs.cpp
  Launcher.cpp
  Ledger.cpp
  Memory.cpp
  Module.cpp
  ParallelDo.cpp
  Pick.cpp
  RankEntries.cpp
  Ranks.cpp
  Runtime.cpp
  Status.cpp
  SweepDirect.cpp
  SweepEdges.cpp
  SweepGrouped.cpp
  SweepLongRows.cpp
  SweepOnDevice.cpp
  ThreadPool.cpp
  Tour.cpp
)

# A build under the sanitizers takes the GPU kernels from a plain one.
set(EDGEWISE_KERNELS_DIR ${CMAKE_CURRENT_BINARY_DIR} CACHE PATH "Holds Kernels.inc")
if(EDGEWISE_KERNELS_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  add_custom_command(OUTPUT ${EDGEWISE_KERNELS_DIR}/Kernels.inc
    COMMAND edgewise-kernels ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.mlir
      ${EDGEWISE_KERNELS_DIR}/Kernels.inc
    DEPENDS edgewise-kernels Kernels.mlir)
  list(APPEND sources ${EDGEWISE_KERNELS_DIR}/Kernels.inc)
endif()

# The unit tests link the objects, to reach what the library hides.
add_library(EdgewiseRuntimeObjects OBJECT ${sources})
target_include_directories(EdgewiseRuntimeObjects PRIVATE ${EDGEWISE_KERNELS_DIR})
target_link_libraries(EdgewiseRuntimeObjects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(EdgewiseRuntime SHARED)
target_link_libraries(EdgewiseRuntime PRIVATE EdgewiseRuntimeObjects)
# Workers outlive their last loop, so their code must never be unloaded.
target_link_options(EdgewiseRuntime PRIVATE LINKER:-z,nodelete)

# Loaded only in a process that mpirun has started.
if(MPI_FOUND)
  add_library(EdgewiseMPI MODULE MPI/Transport.cpp)
  target_link_libraries(EdgewiseMPI PRIVATE MPI::MPI_CXX)
  install(TARGETS EdgewiseMPI DESTINATION lib)
endif()
