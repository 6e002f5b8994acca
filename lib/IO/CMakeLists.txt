add_library(EdgewiseGraphFiles STATIC
  EdgeList.cpp
  Fields.cpp
  GraphFile.cpp
  Lines.cpp
  MatrixMarket.cpp
  Progress.cpp
)
target_link_libraries(EdgewiseGraphFiles PRIVATE ZLIB::ZLIB)

add_library(EdgewiseIO STATIC
  Array.cpp
  Format.cpp
  Input.cpp
  Literal.cpp
  Npy.cpp
  NpyHeader.cpp
  Npz.cpp
  Output.cpp
)
target_link_libraries(EdgewiseIO PRIVATE EdgewiseGraphFiles PkgConfig::libzip)
