add_library(EdgewisePartition STATIC Partition.cpp)
target_include_directories(EdgewisePartition SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
target_link_libraries(EdgewisePartition PRIVATE ${METIS_LIBRARY})
