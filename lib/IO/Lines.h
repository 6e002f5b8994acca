//===- Lines.h - The lines of a text file -----------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_LINES_H
#define EDGEWISE_LIB_IO_LINES_H

#include "Progress.h"

#include "edgewise/Runtime/Error.h"

#include <functional>
#include <memory>
#include <string_view>
#include <vector>
#include <zlib.h>

namespace edgewise::io {

/// Walks the lines of a file, which may be gzipped, in constant memory. They
/// end in LF, CRLF or CR.
class Lines {
public:
  static constexpr size_t kMaxLineBytes = 1 << 20;

  Lines(const std::string &path, std::function<void()> poll);

  /// Moves to the next line. Returns false if there is none.
  bool advance();

  std::string_view get() const { return line; }
  /// Counts from 1.
  int64_t getNumber() const { return number; }

  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...message) const {
    throw Error(EW_INVALID_ARGUMENT, "line ", number, ": ", message...);
  }

private:
  /// Adds to what is unread. Returns false at the end of the file.
  bool refill();

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file;
  std::function<void()> poll;
  Progress progress;
  std::vector<char> buffer;
  std::string_view line, unread;
  int64_t number = 0;
  bool followsCR = false;
};

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_LINES_H
