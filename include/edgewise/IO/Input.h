//===- Input.h - Arguments from the command line ----------------*- C++ -*-===//

#ifndef EDGEWISE_IO_INPUT_H
#define EDGEWISE_IO_INPUT_H

#include "edgewise/IO/Array.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace edgewise::io {

struct Input {
  Array array;
  /// If not empty, says that values were rounded.
  std::string note = {};
};

/// Some of an array's rows. Those that it does not have are left out.
struct Rows {
  static Rows between(int64_t begin, int64_t end) { return {begin, end}; }
  /// `numbers` must ascend.
  static Rows listed(std::span<const int64_t> numbers) {
    return {0, INT64_MAX, numbers};
  }

  int64_t begin = 0;
  int64_t end = INT64_MAX;
  std::optional<std::span<const int64_t>> numbers = {};
};

/// Reads `a.npy`, `a.npz:key` or a literal such as `[[1, 2], [3, 4]]` as a
/// value for `parameter`. A file of another type is converted if no value
/// changes or if it holds wider floats. Throws `Error` on anything else.
Input readInput(const std::string &text, const EwParameter &parameter,
                const Rows &rows = {});

/// Returns the shape that `readInput` would find, without reading the elements.
/// It may have any number of rows.
std::vector<int64_t> readShape(const std::string &text,
                               const EwParameter &parameter);

/// Calls `body` on each element of a list of indices, without keeping them.
void scanIndices(const std::string &text, const EwParameter &parameter,
                 const std::function<void(int64_t)> &body);

} // namespace edgewise::io

#endif // EDGEWISE_IO_INPUT_H
