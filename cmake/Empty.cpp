// The source of targets that need none but that CMake requires to have one.
