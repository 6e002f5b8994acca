//===- Progress.h - A line that shows how far a read is ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_IO_PROGRESS_H
#define EDGEWISE_LIB_IO_PROGRESS_H

#include <chrono>
#include <cstdint>

namespace edgewise::io {

/// Writes to standard error if that is a terminal and the work takes long, and
/// erases its line at the end.
class Progress {
public:
  /// `totalBytes` is 0 if it is not known.
  explicit Progress(uint64_t totalBytes) : totalBytes(totalBytes) {}
  Progress(const Progress &) = delete;
  ~Progress();

  void update(uint64_t bytes);

private:
  static constexpr std::chrono::milliseconds kInterval{250};

  uint64_t totalBytes;
  std::chrono::steady_clock::time_point due =
      std::chrono::steady_clock::now() + kInterval;
  bool isShown = false;
};

} // namespace edgewise::io

#endif // EDGEWISE_LIB_IO_PROGRESS_H
