add_subdirectory(EW)
add_subdirectory(EWRT)
add_subdirectory(Sweep)
