//===- Lines.h - The lines of a text file -----------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_LINES_H
#define EDGEWISE_LIB_IO_LINES_H

#include "Progress.h"

#include "edgewise/Runtime/Error.h"

#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>
#include <zlib.h>

namespace edgewise::io {

template <typename... Parts>
[[noreturn]] void failAt(int64_t line, const Parts &...message) {
  throw Error(EW_INVALID_ARGUMENT, "line ", line, ": ", message...);
}

/// Walks the lines of a file, which may be gzipped, in constant memory. They
/// end in LF, CRLF or CR.
class Lines {
public:
  static constexpr size_t kMaxLineBytes = 1 << 20;

  Lines(const std::string &path, std::function<void()> poll);

  /// Moves to the next line. Returns false if there is none, and is then at an
  /// empty one.
  bool advance();

  /// Returns the current line and some of those that follow.
  std::vector<std::string> peek();
  /// Returns whether that has reached the end of the file.
  bool hasPeekedAll() const { return isPeekedAll; }

  std::string_view get() const { return line; }
  /// Counts from 1.
  int64_t getNumber() const { return number; }

  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...message) const {
    failAt(number, message...);
  }

private:
  /// Adds to what is unread. Returns false at the end of the file.
  bool refill();
  bool readLine();

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file;
  std::function<void()> poll;
  Progress progress;
  std::vector<char> buffer;
  std::string_view line, unread;
  /// What `peek` has read, from the current line on.
  std::deque<std::string> ahead;
  int64_t number = 0;
  bool followsCR = false, isPeekedAll = false;
};

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_LINES_H
