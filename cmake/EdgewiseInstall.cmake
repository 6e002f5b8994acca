# Installs the tools, the two libraries with their C headers, and the package
# that find_package(Edgewise) finds.

include(CMakePackageConfigHelpers)

foreach(library Compiler Runtime)
  set_property(TARGET Edgewise${library} PROPERTY EXPORT_NAME ${library})
endforeach()
install(TARGETS EdgewiseCompiler EdgewiseRuntime
    edgewise-compile edgewise-exec edgewise-opt edgewise-run
  EXPORT Edgewise
  RUNTIME DESTINATION bin
  LIBRARY DESTINATION lib
  INCLUDES DESTINATION include)
install(FILES include/edgewise/Engine/Compiler.h DESTINATION include/edgewise/Engine)
install(FILES include/edgewise/Runtime/Runtime.h DESTINATION include/edgewise/Runtime)

install(EXPORT Edgewise NAMESPACE Edgewise:: FILE EdgewiseConfig.cmake
  DESTINATION lib/cmake/Edgewise)
write_basic_package_version_file(EdgewiseConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/EdgewiseConfigVersion.cmake DESTINATION lib/cmake/Edgewise)
