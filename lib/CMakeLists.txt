# A header that is private to a library is named from here, or from its folder.
include_directories(.)

add_subdirectory(Runtime)
add_subdirectory(IO)
add_subdirectory(Partition)

if(EDGEWISE_BUILD_COMPILER)
  add_subdirectory(Support)
  add_subdirectory(Dialect)
  add_subdirectory(Placement)
  add_subdirectory(Conversion)
  add_subdirectory(Codegen)
  add_subdirectory(Pipelines)
  add_subdirectory(Engine)
endif()
