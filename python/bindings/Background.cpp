//===- Background.cpp - Work that Ctrl-C need not wait for ----------------===//

#include "Background.h"

#include "edgewise/Runtime/ABI.h"

#include <future>
#include <thread>

using namespace edgewise;
using namespace std::chrono_literals;

/// The threads of this process that are still at work. A forked child has none.
static std::atomic<int> numRunning = 0;
[[maybe_unused]] static const int forkHandler =
    pthread_atfork(nullptr, nullptr, [] { numRunning = 0; });

static void waitForAll() {
  while (numRunning > 0)
    std::this_thread::sleep_for(1ms);
}

void python::runInBackground(std::function<EwStatus()> work) {
  // The last error belongs to the thread that has failed.
  using Outcome = std::pair<EwStatus, std::string>;
  std::packaged_task<Outcome()> task([work = std::move(work)] {
    EwStatus status = work();
    return Outcome(status, ewGetLastError());
  });
  std::future<Outcome> outcome = task.get_future();

  std::thread([task = std::move(task)]() mutable {
    {
      ForkGuard guard;
      std::scoped_lock lock(guard);
      std::exchange(task, {})();
    }
    --numRunning;
  }).detach();
  ++numRunning;

  checkWithoutGIL([&] {
    while (outcome.wait_for(100ms) == std::future_status::timeout)
      if (checkSignals(nullptr)) {
        // This runs before the destructors of the globals that are in use.
        std::atexit(waitForAll);
        return EW_INTERRUPTED;
      }
    auto [status, message] = outcome.get();
    return ewrtSetError(status, message.c_str());
  });
}
