//===- edgewise-opt.cpp - Runs passes on IR -------------------------------===//

#include "edgewise/Engine/Compiler.h"

int main(int argc, char **argv) { return ewOptMain(argc, argv); }
