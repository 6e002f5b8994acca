//===- ForkGuard.h - Keeping a fork out of a critical section ---*- C++ -*-===//

#ifndef EDGEWISE_RUNTIME_FORKGUARD_H
#define EDGEWISE_RUNTIME_FORKGUARD_H

#include <mutex>
#include <pthread.h>

namespace edgewise {

/// Makes `fork`, on any other thread, wait for as long as the guard is locked.
/// A child has only the thread that forked, so it would never see the end of
/// what another had begun. Any number of threads may hold the guard at once.
class ForkGuard {
public:
  static void lock() {
    if (depth++ == 0)
      pthread_rwlock_rdlock(&gate);
  }
  static void unlock() {
    if (--depth == 0)
      pthread_rwlock_unlock(&gate);
  }

private:
  // A thread that holds the guard forks only to start a program, and need not
  // wait.
  static void beforeFork() {
    if (depth == 0)
      pthread_rwlock_wrlock(&gate);
  }
  static void afterForkInParent() {
    if (depth == 0)
      pthread_rwlock_unlock(&gate);
  }
  /// The child's thread has another id, so it could not unlock the gate.
  static void afterForkInChild() { pthread_rwlock_init(&gate, nullptr); }

  static inline pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
  static inline thread_local int depth = 0;
  [[maybe_unused]] static inline const int handlers =
      pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);
};

/// A mutex that no forked child finds locked. It is for short sections.
class ForkSafeMutex {
public:
  void lock() {
    ForkGuard::lock();
    mutex.lock();
  }
  void unlock() {
    mutex.unlock();
    ForkGuard::unlock();
  }

private:
  std::mutex mutex;
};

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_FORKGUARD_H
