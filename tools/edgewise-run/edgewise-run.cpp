//===- edgewise-run.cpp - Compiles a program in memory and runs it --------===//

#include "Execute.h"
#include "Job.h"
#include "Source.h"
#include "Tool.h"

#include <iostream>

using namespace edgewise;

static void print(const char *text, size_t size, void *) {
  if (getWorld().rank == 0)
    std::cout << std::string_view(text, size);
}

static void run(const Options &options) {
  bool runs = !options.emit && (!options.explain || options.benchmark ||
                                !options.outputs.empty() ||
                                (options.shard && !options.inputs.empty()));
  Source source(options, /*needsInputs=*/runs);
  EwProgram *program = source.getPrograms().front();
  const EwCompileOptions *settings = source.getCompileOptions();
  if (options.explain)
    throwIfFailed(ewProgramExplain(program, settings, options.explain->c_str(),
                                   print, nullptr));
  if (options.emit)
    throwIfFailed(ewProgramEmit(program, settings, options.emit->c_str(), print,
                                nullptr));
  if (!runs)
    return source.printWarnings();

  Clock::time_point start = Clock::now();
  EwExecutable *compiled = nullptr;
  throwIfFailed(ewProgramCompile(program, settings, &compiled));
  std::unique_ptr<EwExecutable, decltype(&ewExecutableDestroy)> owner(
      compiled, ewExecutableDestroy);
  source.printWarnings();
  execute(*ewExecutableGetFunction(compiled), source.takeInputs(),
          source.takeReader(), options,
          source.getParseTime() + (Clock::now() - start));
}

int main(int argc, char **argv) { return runTool(kRun, argc, argv, run); }
