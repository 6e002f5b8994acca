set(sources
  ABI.cpp
  Accelerator.cpp
  Call.cpp
  Copy.cpp
  CUDA/Allocator.cpp
  CUDA/Device.cpp
  CUDA/Driver.cpp
  Device.cpp
  Graph.cpp
  Grouping.cpp
  Host.cpp
  Indices.cpp
  Ledger.cpp
  Memory.cpp
  ParallelDo.cpp
  Runtime.cpp
  Status.cpp
  SweepDirect.cpp
  SweepEdges.cpp
  SweepGrouped.cpp
  SweepLongRows.cpp
  ThreadPool.cpp
)

# The unit tests link the objects, to reach what the library hides.
add_library(EdgewiseRuntimeObjects OBJECT ${sources})
target_link_libraries(EdgewiseRuntimeObjects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(EdgewiseRuntime SHARED)
target_link_libraries(EdgewiseRuntime PRIVATE EdgewiseRuntimeObjects)
# Workers outlive their last loop, so their code must never be unloaded.
target_link_options(EdgewiseRuntime PRIVATE LINKER:-z,nodelete)
