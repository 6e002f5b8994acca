//===- NpyHeader.h - What precedes the elements of an .npy ------*- C++ -*-===//
//
// The format, versions 1 to 3, is that of `numpy.lib.format`: a magic string, a
// version, the header's length, a Python dictionary as the header, and the
// data.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_IO_NPYHEADER_H
#define EDGEWISE_LIB_IO_NPYHEADER_H

#include "Npy.h"

namespace edgewise::io {

struct NpyHeader {
  /// The type without its byte order, such as `f4`.
  std::string code;
  bool isBigEndian;
  bool isFortranOrder;
  std::vector<int64_t> shape;
  /// Up to the first element.
  size_t bytes;
};

NpyHeader readNpyHeader(const ByteSource &source);

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_NPYHEADER_H
