set(sources
  Core/ABI.cpp
  Core/Accelerator.cpp
  Core/AllocationTracker.cpp
  Core/Arrivals.cpp
  Core/Call.cpp
  Core/Copy.cpp
  Core/Device.cpp
  Core/Functions.cpp
  Core/Host.cpp
  Core/Interrupt.cpp
  Core/Memory.cpp
  Core/Module.cpp
  Core/ParallelDo.cpp
  Core/Runtime.cpp
  Core/Status.cpp
  Core/Tensors.cpp
  Core/ThreadPool.cpp
  CUDA/Allocator.cpp
  CUDA/Driver.cpp
  CUDA/GPU.cpp
  CUDA/Platform.cpp
  CUDA/Queues.cpp
  Distributed/CallbackTransport.cpp
  Distributed/CollectiveABI.cpp
  Distributed/Collectives.cpp
  Distributed/Halo.cpp
  Distributed/Launcher.cpp
  Distributed/Partition.cpp
  Distributed/Ranks.cpp
  Graph/Border.cpp
  Graph/EdgeFilter.cpp
  Graph/EdgesOnDevice.cpp
  Graph/Graph.cpp
  Graph/GraphCache.cpp
  Graph/Indices.cpp
  Graph/LocalityOrder.cpp
  Graph/RadixSort.cpp
  Graph/SortEdges.cpp
  Graph/SortEdgesOnDevice.cpp
  Sweep/SweepDirect.cpp
  Sweep/SweepEarly.cpp
  Sweep/SweepEdges.cpp
  Sweep/SweepGrouped.cpp
  Sweep/SweepLongRows.cpp
  Sweep/SweepOnDevice.cpp
  Sweep/SweepTiles.cpp
  Sweep/Tile.cpp
)

# A build under the sanitizers takes the GPU kernels from a plain one.
set(EDGEWISE_KERNELS_DIR ${CMAKE_CURRENT_BINARY_DIR} CACHE PATH "Holds Kernels.inc")
if(EDGEWISE_KERNELS_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  set(kernels Common.mlir Copy.mlir Loops.mlir Rows.mlir Sort.mlir Survey.mlir)
  list(TRANSFORM kernels PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/CUDA/Kernels/)
  add_custom_command(OUTPUT ${EDGEWISE_KERNELS_DIR}/Kernels.inc
    COMMAND edgewise-kernels ${EDGEWISE_KERNELS_DIR}/Kernels.inc ${kernels}
    DEPENDS edgewise-kernels ${kernels})
  list(APPEND sources ${EDGEWISE_KERNELS_DIR}/Kernels.inc)
endif()

# The unit tests link the objects, to reach what the library hides.
add_library(EdgewiseRuntimeObjects OBJECT ${sources})
target_include_directories(EdgewiseRuntimeObjects PRIVATE ${EDGEWISE_KERNELS_DIR})
target_compile_definitions(EdgewiseRuntimeObjects PRIVATE EDGEWISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(EdgewiseRuntimeObjects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(EdgewiseRuntime SHARED)
target_link_libraries(EdgewiseRuntime PRIVATE EdgewiseRuntimeObjects)
# Workers outlive their last loop, so their code must never be unloaded.
target_link_options(EdgewiseRuntime PRIVATE LINKER:-z,nodelete)

# Loaded only in a process that mpirun has started.
if(MPI_FOUND)
  add_library(EdgewiseMPI MODULE Distributed/MPITransport.cpp)
  target_link_libraries(EdgewiseMPI PRIVATE MPI::MPI_CXX)
  install(TARGETS EdgewiseMPI DESTINATION lib)
endif()
