//===- Interrupt.cpp - Ending a long call early ---------------------------===//

#include "Interrupt.h"

#include "edgewise/Runtime/Error.h"

#include <chrono>
#include <ctime>
#include <utility>

using namespace edgewise;
using namespace edgewise::runtime;
using namespace std::chrono_literals;

constexpr auto kCheckInterval = 100ms;

namespace {
struct ThreadState {
  EwInterruptCheck check = nullptr;
  void *context = nullptr;
  std::chrono::nanoseconds nextCheck{};
  const std::atomic<bool> *isCancelled = nullptr;
};
} // namespace

static thread_local ThreadState state;

/// This clock ticks every few milliseconds, and is far cheaper to read than the
/// standard library's.
static std::chrono::nanoseconds getCoarseTime() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) +
         std::chrono::nanoseconds(now.tv_nsec);
}

static bool isInterrupted(ThreadState &own) {
  if (own.isCancelled)
    return own.isCancelled->load(std::memory_order_relaxed);
  if (!own.check || getCoarseTime() < own.nextCheck)
    return false;
  own.nextCheck = getCoarseTime() + kCheckInterval;
  return own.check(own.context);
}

void runtime::setInterruptCheck(EwInterruptCheck check, void *context) {
  state.check = check;
  state.context = context;
}

void runtime::checkInterrupt() {
  if (isInterrupted(state))
    throw Error(EW_INTERRUPTED, "the call was interrupted");
}

CancellationScope::CancellationScope(const std::atomic<bool> &isCancelled)
    : outer(std::exchange(state.isCancelled, &isCancelled)) {}

CancellationScope::~CancellationScope() { state.isCancelled = outer; }
