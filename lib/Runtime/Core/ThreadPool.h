//===- ThreadPool.h - The process's worker threads --------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_THREADPOOL_H
#define EDGEWISE_LIB_RUNTIME_CORE_THREADPOOL_H

#include "edgewise/Runtime/Runtime.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace edgewise::runtime {

/// Returns the number of cores that this process may use.
unsigned getNumCores();

/// Returns the number of threads that share a loop, the caller's included.
unsigned getNumThreads();

/// Sets that number; 0 means the cores that this process may use.
void setNumThreads(unsigned count);

/// Runs this thread's loops on `team` or, if that is null, on the workers.
void borrowThreads(EwTeam team);

/// While it lives, and if `isAlone`, this thread shares none of its loops.
class RunAlone {
public:
  explicit RunAlone(bool isAlone);
  RunAlone(const RunAlone &) = delete;
  RunAlone &operator=(const RunAlone &) = delete;
  ~RunAlone();

private:
  bool wasAlone;
};

namespace detail {
void runTasks(size_t numTasks, void (*invoke)(const void *, size_t),
              const void *body);
} // namespace detail

/// Runs `body(task)` for each task in `[0, numTasks)` and waits for them all.
/// If one throws, or the call is interrupted, the rest may be left out. While
/// the workers are busy with another loop, the caller runs this one alone.
template <typename Body>
void parallelFor(size_t numTasks, const Body &body) {
  detail::runTasks(
      numTasks,
      [](const void *body, size_t task) {
        (*static_cast<const Body *>(body))(task);
      },
      &body);
}

/// Returns how many tasks to cut a loop into that takes about `cycles` on one
/// core: enough to even out the threads, each long enough to repay its claim.
size_t getNumTasks(double cycles);

/// Returns where part `part` begins when `[0, size)` is cut into even parts.
inline int64_t getPartBegin(int64_t size, size_t part, size_t numParts) {
  auto parts = static_cast<int64_t>(numParts);
  auto index = static_cast<int64_t>(part);
  return size / parts * index + std::min(size % parts, index);
}

/// Runs `body(begin, end)` on ranges that together make up `[0, size)`.
template <typename Body>
void parallelForRanges(int64_t size, double cyclesEach, const Body &body) {
  size_t numTasks =
      std::min<size_t>(getNumTasks(static_cast<double>(size) * cyclesEach),
                       std::max<int64_t>(size, 1));
  parallelFor(numTasks, [&](size_t task) {
    body(getPartBegin(size, task, numTasks),
         getPartBegin(size, task + 1, numTasks));
  });
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_THREADPOOL_H
