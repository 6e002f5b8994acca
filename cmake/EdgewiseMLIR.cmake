# Finds MLIR, and defines how the compiler's libraries are built against it.

find_package(MLIR CONFIG HINTS /usr/lib/llvm-22)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Edgewise needs MLIR 22. On Debian, scripts/wheel installs "
    "it; elsewhere, set MLIR_DIR. See docs/development.md.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Edgewise needs MLIR 22, but found ${LLVM_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)

# MLIR's static libraries name the shared LLVM as their dependency, and
# LLVMSupport names a solver that nothing here calls. Drop both, so that the
# compiler library needs no LLVM where it is installed.
get_property(mlir_libraries GLOBAL PROPERTY MLIR_ALL_LIBS)
foreach(library IN LISTS mlir_libraries ITEMS MLIROptLib LLVMSupport)
  if(TARGET ${library})
    get_target_property(dependencies ${library} INTERFACE_LINK_LIBRARIES)
    if(dependencies)
      list(FILTER dependencies EXCLUDE REGEX "^(LLVM|MLIR)$|libz3")
      set_target_properties(${library} PROPERTIES
        INTERFACE_LINK_LIBRARIES "${dependencies}")
    endif()
  endif()
endforeach()

# Depends on every generated header.
add_custom_target(edgewise-headers)
# Generates the op and pass reference into build/docs.
add_custom_target(edgewise-reference ALL)

# Runs mlir-tblgen on `source` once for each pair of an output and its flags.
function(edgewise_tablegen target source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    mlir_tablegen(${output} ${flags})
  endwhile()
  add_public_tablegen_target(${target})
  add_dependencies(edgewise-headers ${target})
endfunction()

function(edgewise_reference page source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  tablegen(MLIR ${page}.md ${ARGN})
  set(output ${PROJECT_BINARY_DIR}/docs/${page}.md)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E copy ${page}.md ${output}
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${page}.md)
  add_custom_target(edgewise-reference-${page} DEPENDS ${output})
  add_dependencies(edgewise-reference edgewise-reference-${page})
endfunction()

# Like LLVM itself. Assertions may be on although its libraries have none, as
# long as no pass declares a `Pass::Statistic`, whose size depends on NDEBUG.
set(EDGEWISE_COMPILER_FLAGS -fno-exceptions -ffunction-sections)

add_library(EdgewisePrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
# Or Clang would refuse the result once a package reinstalls an unchanged header.
target_compile_options(EdgewisePrecompiled PRIVATE ${EDGEWISE_COMPILER_FLAGS}
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
target_precompile_headers(EdgewisePrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

function(edgewise_use_mlir target)
  target_compile_options(${target} PRIVATE ${EDGEWISE_COMPILER_FLAGS})
  add_dependencies(${target} edgewise-headers)
endfunction()

# Adds a static library that ends up inside the compiler library.
function(add_edgewise_compiler_library name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  edgewise_use_mlir(${name})
  target_precompile_headers(${name} REUSE_FROM EdgewisePrecompiled)
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS})
endfunction()
