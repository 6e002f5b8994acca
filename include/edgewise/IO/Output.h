//===- Output.h - Results, as files or as text ------------------*- C++ -*-===//

#ifndef EDGEWISE_IO_OUTPUT_H
#define EDGEWISE_IO_OUTPUT_H

#include "edgewise/IO/Array.h"

#include <string>

namespace edgewise::io {

/// Writes each array to its path as `.npy`, bf16 as f32. The files appear only
/// once all are whole; if one cannot be written, this throws and none does.
void writeOutputs(std::span<const Array> arrays,
                  std::span<const std::string> paths);

/// Returns what NumPy prints for the array.
std::string format(const Array &array);

} // namespace edgewise::io

#endif // EDGEWISE_IO_OUTPUT_H
