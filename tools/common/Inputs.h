//===- Inputs.h - The arguments that a command line names -------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_INPUTS_H
#define EDGEWISE_TOOLS_COMMON_INPUTS_H

#include "Options.h"
#include "edgewise/IO/Input.h"

namespace edgewise {

/// Returns how many arguments the program itself has.
size_t countOwnArguments(const EwSignature &signature);

/// Checks the numbers of inputs and outputs, before any work is done, and tells
/// `reader` of the inputs.
void announceInputs(io::InputReader &reader, const EwSignature &signature,
                    const Options &options);

/// Calls `body` with the text of an input, and names that in any error.
void withInput(const Options &options, size_t index,
               const std::function<void(const std::string &)> &body);

io::Array readInput(io::InputReader &reader, const Options &options,
                    size_t index, const EwParameter &parameter,
                    const io::Rows &rows = {});

/// Reads one input for each argument, on the host.
std::vector<io::Array> readInputs(const EwSignature &signature,
                                  const Options &options);

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_INPUTS_H
