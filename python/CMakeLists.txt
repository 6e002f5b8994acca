find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS
  bindings/Background.cpp
  bindings/Caller.cpp
  bindings/Compiler.cpp
  bindings/Edges.cpp
  bindings/Functions.cpp
  bindings/GraphFiles.cpp
  bindings/Module.cpp
  bindings/Ranks.cpp
  bindings/Tensors.cpp
)
target_link_libraries(_native PRIVATE EdgewiseCompiler EdgewiseGraphFiles EdgewisePartition)
target_compile_definitions(_native PRIVATE EDGEWISE_VERSION="${PROJECT_VERSION}")
set_property(TARGET _native PROPERTY INSTALL_RPATH $ORIGIN/lib)

# A wheel's package is an installation prefix, with the module at its top.
install(TARGETS _native DESTINATION . COMPONENT Wheel EXCLUDE_FROM_ALL)

# So that users can test their GPU code where there is none.
install(TARGETS EdgewiseEmulator DESTINATION lib COMPONENT Wheel EXCLUDE_FROM_ALL)

# It also carries the libraries that a machine may well lack.
foreach(library IN ITEMS ${libzip_LINK_LIBRARIES} ${METIS_LIBRARY})
  file(REAL_PATH ${library} file)
  string(REGEX MATCH "lib[a-z]+\\.so\\.[0-9]+" name ${file})
  install(FILES ${file} RENAME ${name} DESTINATION lib COMPONENT Wheel EXCLUDE_FROM_ALL)
endforeach()
file(GLOB notices /usr/share/doc/libmetis-dev/copyright
  /usr/share/doc/libzip-dev/copyright /usr/share/doc/llvm-22-dev/copyright)
foreach(notice IN LISTS notices)
  cmake_path(GET notice PARENT_PATH package)
  cmake_path(GET package FILENAME package)
  install(FILES ${notice} RENAME ${package} DESTINATION notices
    COMPONENT Wheel EXCLUDE_FROM_ALL)
endforeach()
