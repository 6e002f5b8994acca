# Links what a wheel holds so that it runs under glibc 2.28, the C library of
# manylinux_2_28. Debian's LLVM is compiled against a newer one, so only the
# linker can be shown the old one, and the objects are those of any other build.

set(prefix ${EDGEWISE_PORTABLE_PREFIX})
file(GLOB sysroot ${prefix}/*/sysroot)
file(GLOB gcc ${prefix}/lib/gcc/*/*)
set(exports ${CMAKE_CURRENT_LIST_DIR}/Exports.map)

add_library(EdgewiseOldGlibc OBJECT ${CMAKE_CURRENT_LIST_DIR}/OldGlibc.c)

# An old libgcc_s has no conversions of f16. They are linked in, and exported for
# generated code, which calls them on a CPU without such instructions.
set(conversions __extendhfsf2 __extendhfxf2 __truncdfhf2 __truncsfhf2)
set(libgcc ${PROJECT_BINARY_DIR}/libgcc-f16.a)
list(TRANSFORM conversions REPLACE ".+" "--set-symbol-visibility=\\0=default" OUTPUT_VARIABLE flags)
execute_process(COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy ${flags} ${gcc}/libgcc.a ${libgcc}
  COMMAND_ERROR_IS_FATAL ANY)
list(TRANSFORM conversions PREPEND LINKER:--undefined=)

foreach(target IN ITEMS edgewise-compile edgewise-exec edgewise-opt edgewise-run _native
    EdgewiseCompiler EdgewiseEmulator EdgewiseMPI EdgewiseRuntime)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:EdgewiseOldGlibc>)
  # Each hides a libstdc++ of its own. The unwinder stays the system's, since
  # exceptions pass from the plugins to the runtime.
  target_link_options(${target} PRIVATE
    --sysroot=${sysroot} --gcc-install-dir=${gcc} -static-libstdc++ ${conversions} ${libgcc}
    LINKER:--gc-sections,--no-as-needed,-lpthread,-lm,--as-needed,-ldl,-lrt)
  if(NOT target STREQUAL EdgewiseCompiler)
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  endif()
endforeach()

# Whatever these two lack is then an error here, and not on a user's machine.
target_link_options(EdgewiseEmulator PRIVATE LINKER:-z,defs)
target_link_options(EdgewiseRuntime PRIVATE LINKER:-z,defs)
target_link_options(EdgewiseCompiler PRIVATE
  LINKER:--whole-archive,${prefix}/lib/libzstd.a,--no-whole-archive)

# From here, auditwheel copies these two into the wheel.
set_property(TARGET PkgConfig::libzip PROPERTY
  INTERFACE_LINK_LIBRARIES -Wl,${prefix}/lib/libzip.so,-rpath,${prefix}/lib)
set_property(TARGET METIS PROPERTY
  INTERFACE_LINK_LIBRARIES -Wl,${prefix}/lib/libmetis.so,-rpath,${prefix}/lib)

# The runtime loads the user's own Open MPI before this plugin.
set_property(TARGET EdgewiseMPI PROPERTY LINK_LIBRARIES "")
target_include_directories(EdgewiseMPI SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(EdgewiseMPI PRIVATE ${MPI_CXX_COMPILE_DEFINITIONS})
