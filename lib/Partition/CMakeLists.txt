add_library(EdgewisePartition STATIC Partition.cpp)
target_link_libraries(EdgewisePartition PRIVATE METIS)
