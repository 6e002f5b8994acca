//===- Lazy.h - A value that is built when first needed ---------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_LAZY_H
#define EDGEWISE_LIB_RUNTIME_CORE_LAZY_H

#include "Interrupt.h"

#include <memory>
#include <thread>
#include <unistd.h>

namespace edgewise::runtime {

/// One thread builds the value, which may take long, and others wait for it.
/// Unlike with `std::call_once`, they can be interrupted, and a forked child
/// does not wait for a thread of its parent's.
template <typename T>
class Lazy {
public:
  Lazy() = default;
  Lazy(const Lazy &) = delete;
  Lazy &operator=(const Lazy &) = delete;
  ~Lazy() { delete find(); }

  /// Returns null unless the value has been built.
  const T *find() const { return value.load(std::memory_order_acquire); }

  /// `build` returns the value. If it throws, the next caller tries again.
  template <typename Build>
  const T &get(Build build) {
    while (!find()) {
      if (pid_t process = getpid(); builder.exchange(process) == process) {
        checkInterrupt();
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        continue;
      }
      try {
        value.store(new T(build()), std::memory_order_release);
      } catch (...) {
        builder = 0;
        throw;
      }
    }
    return *find();
  }

private:
  std::atomic<const T *> value = nullptr;
  /// The process in which a thread has begun to build it.
  std::atomic<pid_t> builder = 0;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_LAZY_H
