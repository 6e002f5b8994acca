# Stands in for the CUDA driver and cuBLAS when EDGEWISE_EMULATE_CUDA is set.
add_library(EdgewiseEmulator MODULE
  Blas.cpp
  Device.cpp
  Driver.cpp
  Grid.cpp
  Instructions.cpp
  Memory.cpp
  Parser.cpp
  Streams.cpp
)
target_include_directories(EdgewiseEmulator PRIVATE ${PROJECT_SOURCE_DIR}/lib)
