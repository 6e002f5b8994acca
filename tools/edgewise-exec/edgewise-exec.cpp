//===- edgewise-exec.cpp - Runs a compiled module -------------------------===//

#include "Execute.h"
#include "Tool.h"

#include "edgewise/Runtime/Error.h"

#include <iostream>
#include <span>

using namespace edgewise;

static void run(const Options &options) {
  EwModule *loaded = nullptr;
  throwIfFailed(ewModuleLoad(options.file.c_str(), &loaded));
  std::unique_ptr<EwModule, decltype(&ewModuleDestroy)> module(loaded,
                                                               ewModuleDestroy);
  if (options.listFunctions) {
    size_t count = 0;
    const EwFunction *first = ewModuleListFunctions(loaded, &count);
    for (const EwFunction &own : std::span(first, count))
      std::cout << own.signature.name << '\n';
    return;
  }
  const EwFunction *function = nullptr;
  throwIfFailed(ewModuleGetFunction(
      loaded,
      options.entries.empty() ? nullptr : options.entries.back().c_str(),
      &function));
  Options own = options;
  if (int64_t version = ewModuleGetFormatVersion(loaded); version < 3) {
    if (options.partition == "metis")
      throw Error(EW_INVALID_ARGUMENT, "the module has the format version ",
                  version, ", but --partition=metis needs 3; compile it again");
    own.partition = "ranges";
  }
  execute(*function, /*inputs=*/{}, /*reader=*/{}, own,
          /*compileTime=*/{});
}

int main(int argc, char **argv) { return runTool(kExec, argc, argv, run); }
