//===- OldGlibc.c - What glibc 2.28 lacks ---------------------------------===//
//
// Stand-ins for the symbols that code compiled against glibc 2.36 refers to.
// No library exports them.
//
//===----------------------------------------------------------------------===//

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

/// Lets libstdc++ skip atomic updates, so it is always safe to deny.
char __libc_single_threaded = 0;

/// Seeds LLVM's names of temporary files.
uint32_t arc4random(void) {
  uint32_t value = 0;
  while (getrandom(&value, sizeof value, 0) < 0 && errno == EINTR)
    continue;
  return value;
}

/// Only LLVM's timers ask, for a column that they then leave out.
struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }

pid_t gettid(void) { return (pid_t)syscall(SYS_gettid); }
