foreach(library EdgewiseGraphFiles EdgewiseIO)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

function(add_fuzzer name source)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PRIVATE EdgewiseIO EdgewiseRuntime)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(fuzz-arrays ArrayFuzzer.cpp)
add_fuzzer(fuzz-graphs GraphFuzzer.cpp)
