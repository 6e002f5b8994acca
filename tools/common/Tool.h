//===- Tool.h - What the tools' `main` functions share ----------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_TOOL_H
#define EDGEWISE_TOOLS_COMMON_TOOL_H

#include "Options.h"
#include "Runner.h"

namespace edgewise {

/// Parses the command line and runs `body`, unless the line asks only for help
/// or for the devices. Returns the exit status, after a message if it fails.
int runTool(Tool tool, int argc, char **argv, void (*body)(const Options &));

/// Reads one input for each argument, on the host. Also checks the number of
/// outputs, before any work is done.
std::vector<io::Array> readInputs(const EwSignature &signature,
                                  const Options &options);

/// Calls `function`, and times it, writes its results or prints them.
void execute(const EwFunction &function, std::vector<io::Array> inputs,
             const Options &options, Milliseconds compileTime);

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_TOOL_H
