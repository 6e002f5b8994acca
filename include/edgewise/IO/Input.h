//===- Input.h - Arguments from the command line ----------------*- C++ -*-===//

#ifndef EDGEWISE_IO_INPUT_H
#define EDGEWISE_IO_INPUT_H

#include "edgewise/IO/Array.h"

#include <string>

namespace edgewise::io {

struct Input {
  Array array;
  /// If not empty, says that values were rounded.
  std::string note = {};
};

/// Reads `a.npy`, `a.npz:key` or a literal such as `[[1, 2], [3, 4]]` as a
/// value for `parameter`. A file of another type is converted if no value
/// changes or if it holds wider floats. Throws `Error` on anything else.
Input readInput(const std::string &text, const EwParameter &parameter);

} // namespace edgewise::io

#endif // EDGEWISE_IO_INPUT_H
