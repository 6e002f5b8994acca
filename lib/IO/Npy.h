//===- Npy.h - NumPy's file formats -----------------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_NPY_H
#define EDGEWISE_LIB_IO_NPY_H

#include "edgewise/IO/Input.h"

#include <functional>
#include <optional>
#include <ostream>

namespace edgewise::io {

/// The bytes of a file or of an archive's member.
struct ByteSource {
  /// Fills the buffer, and returns how many bytes it got: fewer only at the
  /// end.
  std::function<size_t(std::span<char>)> read;
  /// Unknown for a pipe.
  std::optional<uint64_t> size;
  /// Passes over bytes, if that can be faster than reading them.
  std::function<void(uint64_t)> skip = {};
  /// Checks, once all the data is read, that it was sound.
  std::function<void()> finish = {};
};

/// Reads an `.npy` of booleans, integers or floats as `dtype`.
Input readNpy(const ByteSource &source, EwDType dtype, const Rows &rows = {});

std::vector<int64_t> readNpyShape(const ByteSource &source);

/// Calls `body` on each element. One that is not an integer counts as 0.
void scanNpy(const ByteSource &source,
             const std::function<void(int64_t)> &body);

using NpyReader = std::function<void(const ByteSource &)>;

/// Calls `reader` on the array `key` of an `.npz`. An archive of one array
/// needs no key.
void openNpz(const std::string &path, const std::optional<std::string> &key,
             const NpyReader &reader);

/// Returns the keys of the arrays of an `.npz`.
std::vector<std::string> listNpz(const std::string &path);

void writeNpyHeader(std::ostream &stream, EwDType dtype,
                    std::span<const int64_t> shape);
void writeNpyElements(std::ostream &stream, const Array &array);

inline void writeNpy(std::ostream &stream, const Array &array) {
  writeNpyHeader(stream, array.getDType(), array.getShape());
  writeNpyElements(stream, array);
}

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_NPY_H
