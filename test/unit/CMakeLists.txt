find_package(GTest REQUIRED)

# Needs no compiler, so that it can be built under the sanitizers.
add_executable(runtime-tests
  CallTest.cpp
  DeviceTest.cpp
  GroupingTest.cpp
  IOTest.cpp
  LedgerTest.cpp
  SweepTest.cpp
  ThreadPoolTest.cpp
)
target_include_directories(runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(runtime-tests PRIVATE
  EdgewiseIO EdgewiseRuntimeObjects GTest::gmock GTest::gtest_main)
add_dependencies(runtime-tests EdgewiseEmulator)
add_test(NAME runtime-tests COMMAND runtime-tests)

if(EDGEWISE_BUILD_COMPILER)
  add_executable(compiler-tests CompilerTest.cpp)
  target_link_libraries(compiler-tests PRIVATE
    EdgewiseCompiler GTest::gmock GTest::gtest_main)
  add_test(NAME compiler-tests COMMAND compiler-tests)
endif()
