add_edgewise_compiler_library(EdgewiseEngine
  CacheEntry.cpp
  Compilation.cpp
  Compiler.cpp
  ForeignDialects.cpp
  JIT.cpp
  ModuleWriter.cpp
  OptMain.cpp
  Program.cpp
  ProgramText.cpp
  Signature.cpp
  Subprocess.cpp
  TextLimits.cpp

  LINK_LIBS
  EdgewisePipelines
  EdgewiseRuntime
  LLVMOrcJIT
  LLVMPasses
  MLIRBuiltinToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIROptLib
  MLIRParser
)
target_compile_definitions(EdgewiseEngine PRIVATE EDGEWISE_VERSION="${PROJECT_VERSION}")

# The one library that the tools link: all of the compiler, MLIR and LLVM,
# exporting only the C API. It must not be unloaded, as LLVM has global state.
add_library(EdgewiseCompiler SHARED ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
target_link_libraries(EdgewiseCompiler
  PUBLIC EdgewiseRuntime
  PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,EdgewiseEngine>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(EdgewiseCompiler PRIVATE
  LINKER:--version-script=${exports},--build-id,--gc-sections,--as-needed,-z,nodelete)
# A sanitizer's own symbols come from the executable.
if(NOT EDGEWISE_SANITIZERS)
  target_link_options(EdgewiseCompiler PRIVATE LINKER:-z,defs)
endif()
set_property(TARGET EdgewiseCompiler PROPERTY LINK_DEPENDS ${exports})
