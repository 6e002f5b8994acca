find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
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
set_property(TARGET _native PROPERTY INSTALL_RPATH $ORIGIN/lib)

# A wheel's package is an installation prefix, with the module at its top.
install(TARGETS _native DESTINATION . COMPONENT Wheel EXCLUDE_FROM_ALL)

# So that users can test their GPU code where there is none.
install(TARGETS EdgewiseEmulator DESTINATION lib COMPONENT Wheel EXCLUDE_FROM_ALL)
