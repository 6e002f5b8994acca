//===- Interrupt.h - Ending a long call early -------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_INTERRUPT_H
#define EDGEWISE_LIB_RUNTIME_CORE_INTERRUPT_H

#include "edgewise/Runtime/Runtime.h"

#include <atomic>

namespace edgewise::runtime {

/// Implements `ewSetInterruptCheck`.
void setInterruptCheck(EwInterruptCheck check, void *context);

/// Throws if this thread's work is to end. It costs a few nanoseconds, and any
/// loop that may take long must call it now and then.
void checkInterrupt();

/// While it lives, this thread works for another, and is interrupted once that
/// sets `isCancelled`.
class CancellationScope {
public:
  explicit CancellationScope(const std::atomic<bool> &isCancelled);
  CancellationScope(const CancellationScope &) = delete;
  CancellationScope &operator=(const CancellationScope &) = delete;
  ~CancellationScope();

private:
  const std::atomic<bool> *outer;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_INTERRUPT_H
