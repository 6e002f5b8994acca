//===- Output.h - Writing and printing results ------------------*- C++ -*-===//

#ifndef EDGEWISE_IO_OUTPUT_H
#define EDGEWISE_IO_OUTPUT_H

#include "edgewise/IO/Array.h"

#include <functional>
#include <optional>
#include <vector>

namespace edgewise::io {

/// An array that need not be in memory all at once.
struct Output {
  using Sink = std::function<void(const Array &)>;

  /// The array must outlive the output.
  static Output of(const Array &array);

  /// Returns all of it.
  Array collect() const;

  EwDType dtype;
  std::vector<int64_t> shape;
  /// Passes on its rows in order, in any number of pieces.
  std::function<void(const Sink &)> produce;
  /// If there is none, the rows are produced and dropped.
  std::optional<std::string> path = {};
};

/// Writes each output to its path as `.npy`, bf16 as f32. The files appear only
/// once all are whole and `beforeCommit` has returned; if anything throws, none
/// does.
void writeOutputs(std::span<const Output> outputs,
                  const std::function<void()> &beforeCommit);

/// Returns what NumPy prints for the array.
std::string format(const Array &array);

} // namespace edgewise::io

#endif // EDGEWISE_IO_OUTPUT_H
