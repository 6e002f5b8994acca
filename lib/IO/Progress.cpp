//===- Progress.cpp - A line that shows how far a read is -----------------===//

#include "Progress.h"

#include <iostream>
#include <unistd.h>

using namespace edgewise::io;

constexpr const char *kEraseLine = "\r\033[K";

Progress::~Progress() {
  if (isShown)
    std::cerr << kEraseLine;
}

void Progress::update(uint64_t bytes) {
  auto now = std::chrono::steady_clock::now();
  if (now < due || !isatty(STDERR_FILENO))
    return;
  due = now + kInterval;
  isShown = true;
  std::cerr << kEraseLine << "reading a graph: " << (bytes >> 20) << " MiB";
  if (totalBytes)
    std::cerr << ", " << 100 * bytes / totalBytes << '%';
}
