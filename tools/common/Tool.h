//===- Tool.h - What the tools' `main` functions share ----------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_TOOL_H
#define EDGEWISE_TOOLS_COMMON_TOOL_H

#include "Options.h"
#include "Runner.h"
#include "edgewise/IO/Input.h"

namespace edgewise {

/// Parses the command line and runs `body`, unless the line asks only for help
/// or for the devices. Returns the exit status, after a message if it fails.
int runTool(Tool tool, int argc, char **argv, void (*body)(const Options &));

/// Checks the numbers of inputs and outputs, before any work is done.
void checkCounts(const EwSignature &signature, const Options &options);

/// Calls `body` with the text of an input, and names that in any error.
void withInput(const Options &options, size_t index,
               const std::function<void(const std::string &)> &body);

io::Array readInput(io::InputReader &reader, const Options &options,
                    size_t index, const EwParameter &parameter,
                    const io::Rows &rows = {});

/// Reads one input for each argument, on the host.
std::vector<io::Array> readInputs(const EwSignature &signature,
                                  const Options &options);

/// Calls `function`, and times it, writes its results or prints them. It reads
/// the inputs itself unless they are given.
void execute(const EwFunction &function, std::vector<io::Array> inputs,
             const Options &options, Milliseconds compileTime);

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_TOOL_H
