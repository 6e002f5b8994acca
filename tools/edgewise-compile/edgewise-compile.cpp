//===- edgewise-compile.cpp - Compiles a program ahead of time ------------===//

#include "Source.h"
#include "Tool.h"

using namespace edgewise;

static void compile(const Options &options) {
  Source source(options, /*needsInputs=*/false);
  std::vector<EwProgram *> programs = source.getPrograms();
  throwIfFailed(ewProgramsWriteModule(programs.data(), programs.size(),
                                      source.getCompileOptions(),
                                      options.module.c_str()));
  source.printWarnings();
}

int main(int argc, char **argv) {
  return runTool(kCompile, argc, argv, compile);
}
