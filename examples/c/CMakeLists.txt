# A project of its own: point CMAKE_PREFIX_PATH at an installed Edgewise.
cmake_minimum_required(VERSION 3.25)
project(CallModule C)

find_package(Edgewise REQUIRED)

add_executable(call-module call-module.c)
target_link_libraries(call-module PRIVATE Edgewise::Runtime)

add_custom_command(OUTPUT spmm.so
  COMMAND Edgewise::edgewise-compile ${CMAKE_CURRENT_SOURCE_DIR}/../spmm.mlir -o spmm.so
  DEPENDS ../spmm.mlir)
add_custom_target(spmm ALL DEPENDS spmm.so)
