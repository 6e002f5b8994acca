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
};

/// Reads an `.npy` of booleans, integers or floats as `dtype`.
Input readNpy(const ByteSource &source, EwDType dtype);

/// Reads the array `key` of an `.npz`. An archive of one array needs no key.
Input readNpz(const std::string &path, const std::optional<std::string> &key,
              EwDType dtype);

void writeNpy(std::ostream &stream, const Array &array);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_NPY_H
