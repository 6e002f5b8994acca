add_library(EdgewiseIO STATIC
  Array.cpp
  Format.cpp
  Input.cpp
  Literal.cpp
  Npy.cpp
  Npz.cpp
  Output.cpp
)
target_link_libraries(EdgewiseIO PRIVATE PkgConfig::libzip)
