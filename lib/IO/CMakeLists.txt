add_library(EdgewiseGraphFiles STATIC
  EdgeColumns.cpp
  EdgeList.cpp
  Fields.cpp
  FileKinds.cpp
  GraphFile.cpp
  Headings.cpp
  Lines.cpp
  MatrixMarket.cpp
  NumberTable.cpp
  Progress.cpp
  Table.cpp
  TableStart.cpp
)
target_link_libraries(EdgewiseGraphFiles PRIVATE ZLIB::ZLIB)

add_library(EdgewiseIO STATIC
  Array.cpp
  Format.cpp
  GraphArrays.cpp
  Input.cpp
  Literal.cpp
  Npy.cpp
  NpyHeader.cpp
  Npz.cpp
  Output.cpp
)
target_link_libraries(EdgewiseIO PRIVATE EdgewiseGraphFiles PkgConfig::libzip)
