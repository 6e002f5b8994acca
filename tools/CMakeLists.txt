add_executable(edgewise-opt edgewise-opt/edgewise-opt.cpp)
target_link_libraries(edgewise-opt PRIVATE EdgewiseCompiler)

add_executable(edgewise-run
  edgewise-run/edgewise-run.cpp
  edgewise-run/Options.cpp
  edgewise-run/Runner.cpp
)
target_link_libraries(edgewise-run PRIVATE EdgewiseIO EdgewiseCompiler)
