# Puts into a wheel the notice of everything that is compiled into it or copied
# into it. A portable wheel is for others, and is not built if one is missing.

# Installs the first of the files that exists.
function(edgewise_notice name)
  foreach(pattern IN LISTS ARGN)
    file(GLOB found ${pattern})
    if(found)
      list(GET found 0 notice)
      install(FILES ${notice} RENAME ${name}.txt DESTINATION notices
        COMPONENT Wheel EXCLUDE_FROM_ALL)
      return()
    endif()
  endforeach()
  set(level WARNING)
  if(EDGEWISE_PORTABLE_PREFIX)
    set(level FATAL_ERROR)
  endif()
  message(${level} "There is no notice for ${name} in ${ARGN}")
endfunction()

edgewise_notice(llvm-and-mlir /usr/share/doc/llvm-22-dev/copyright ${LLVM_INSTALL_PREFIX}/LICENSE*)
edgewise_notice(nanobind ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)

# nanobind's hash map has its licence only at the head of its sources.
file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h source)
string(FIND "${source}" "*/" end)
string(SUBSTRING "${source}" 0 ${end} comment)
file(WRITE ${PROJECT_BINARY_DIR}/robin-map.txt "${comment}*/\n")
edgewise_notice(robin-map ${PROJECT_BINARY_DIR}/robin-map.txt)

if(EDGEWISE_LIBDEVICE)
  get_filename_component(toolkit ${EDGEWISE_LIBDEVICE}/../../.. ABSOLUTE)
  edgewise_notice(nvidia-libdevice ${toolkit}/EULA.txt
    ${toolkit}/dist-info/nvidia_nvvm-*/licenses/License.txt
    /usr/share/doc/cuda-nvvm-*/copyright /usr/share/doc/nvidia-cuda-toolkit/copyright)
endif()

if(EDGEWISE_PORTABLE_PREFIX)
  foreach(package IN ITEMS bzip2 libzip metis openssl zstd-static)
    file(GLOB record ${EDGEWISE_PORTABLE_PREFIX}/conda-meta/${package}-[0-9]*.json)
    file(READ ${record} record)
    string(JSON folder GET "${record}" extracted_package_dir)
    edgewise_notice(${package} ${folder}/info/licenses/LICENSE*)
  endforeach()
  # Debian's notice of libstdc++ holds the runtime exception to this licence.
  edgewise_notice(libstdc++ /usr/share/doc/libstdc++6/copyright)
  edgewise_notice(GPL-3 /usr/share/common-licenses/GPL-3)
endif()
