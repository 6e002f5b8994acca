add_subdirectory(unit)
if(EDGEWISE_SANITIZERS MATCHES address)
  add_subdirectory(fuzz)
endif()

if(EDGEWISE_BUILD_COMPILER)
  add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --succinct --verbose
    --param=build=${PROJECT_BINARY_DIR} --param=llvm_tools=${LLVM_TOOLS_BINARY_DIR}
    ${CMAKE_CURRENT_SOURCE_DIR})
endif()
