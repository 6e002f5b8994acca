//===- Tool.h - What the tools' `main` functions share ----------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_TOOL_H
#define EDGEWISE_TOOLS_COMMON_TOOL_H

#include "Options.h"

namespace edgewise {

/// Parses the command line and runs `body`, unless the line asks only for help,
/// the version or the devices. Returns the exit status, after a message if it
/// fails.
int runTool(Tool tool, int argc, char **argv, void (*body)(const Options &));

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_TOOL_H
