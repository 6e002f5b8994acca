//===- Execute.h - Calling a function and delivering its results ----------===//

#ifndef EDGEWISE_TOOLS_COMMON_EXECUTE_H
#define EDGEWISE_TOOLS_COMMON_EXECUTE_H

#include "Options.h"
#include "Runner.h"
#include "edgewise/IO/Input.h"

namespace edgewise {

/// Calls `function`, and times it, writes its results or prints them. It reads
/// the inputs itself, with `reader`, unless they are given.
void execute(const EwFunction &function, std::vector<io::Array> inputs,
             io::InputReader reader, const Options &options,
             Milliseconds compileTime);

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_EXECUTE_H
