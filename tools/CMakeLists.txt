add_executable(edgewise-opt edgewise-opt/edgewise-opt.cpp)
target_link_libraries(edgewise-opt PRIVATE EdgewiseCompiler)

add_library(EdgewiseTool STATIC
  common/Options.cpp
  common/Runner.cpp
  common/Source.cpp
  common/Tool.cpp
)
target_include_directories(EdgewiseTool PUBLIC common)
target_link_libraries(EdgewiseTool PUBLIC EdgewiseIO EdgewiseRuntime)

add_executable(edgewise-run edgewise-run/edgewise-run.cpp)
target_link_libraries(edgewise-run PRIVATE EdgewiseTool EdgewiseCompiler)
