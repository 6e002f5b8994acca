find_package(GTest REQUIRED)

# Needs no compiler, so that it can be built under the sanitizers.
add_executable(runtime-tests
  AllocationTrackerTest.cpp
  CallTest.cpp
  DeviceTest.cpp
  GroupingTest.cpp
  IOTest.cpp
  SweepTest.cpp
  ThreadPoolTest.cpp
)
target_include_directories(runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(runtime-tests PRIVATE
  EdgewiseIO EdgewiseRuntimeObjects GTest::gmock GTest::gtest_main)
add_dependencies(runtime-tests EdgewiseEmulator)
add_test(NAME runtime-tests COMMAND runtime-tests)

if(EDGEWISE_BUILD_COMPILER)
  add_executable(compiler-tests ArrivalTest.cpp CompilerTest.cpp)
  target_link_libraries(compiler-tests PRIVATE
    EdgewiseCompiler GTest::gmock GTest::gtest_main)
  add_test(NAME compiler-tests COMMAND compiler-tests)

  add_executable(stream-tests StreamTest.cpp)
  target_include_directories(stream-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_compile_definitions(stream-tests PRIVATE
    EDGEWISE_EMULATOR="$<TARGET_FILE:EdgewiseEmulator>")
  target_link_libraries(stream-tests PRIVATE
    EdgewiseCompiler GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
  add_dependencies(stream-tests EdgewiseEmulator)
  add_test(NAME stream-tests COMMAND stream-tests)
endif()

# Neither MPI nor its launcher is built with the sanitizers.
if(MPI_FOUND AND NOT EDGEWISE_SANITIZERS)
  add_executable(rank-tests RankTest.cpp)
  target_link_libraries(rank-tests PRIVATE EdgewiseRuntime GTest::gmock MPI::MPI_CXX)
  add_dependencies(rank-tests EdgewiseMPI)
  add_test(NAME rank-tests COMMAND ${MPIEXEC_EXECUTABLE} -n 3 --allow-run-as-root --oversubscribe
    --mca pml ob1 --mca btl self,vader $<TARGET_FILE:rank-tests>)
endif()

if(MPI_FOUND)
  add_library(EdgewiseStallingMPI MODULE StallingMPI.cpp)
  target_link_libraries(EdgewiseStallingMPI PRIVATE MPI::MPI_CXX)
endif()
