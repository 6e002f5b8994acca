//===- ThreadPool.cpp - The process's worker threads ----------------------===//
//
// A whole sweep of a small graph takes some 10 microseconds, less than waking a
// sleeping thread. So workers spin for a moment after each loop before they
// sleep, and the caller never waits for a worker to arrive: it takes whatever
// tasks are left, and waits only for those already begun.
//
// Each thread starts on its own contiguous range of the tasks, so that it finds
// the same rows in its cache from one loop to the next, and then helps with the
// others' ranges.
//
//===----------------------------------------------------------------------===//

#include "ThreadPool.h"

#include "Interrupt.h"
#include "Memory.h"

#include "edgewise/Runtime/Architecture.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <pthread.h>
#include <sched.h>
#include <thread>
#include <utility>
#include <vector>

using namespace edgewise::runtime;
using namespace std::chrono_literals;

/// How long a waiting thread keeps its core to itself.
constexpr auto kSpinTime = 20us;
/// How long an idle worker stays awake.
constexpr auto kAwakeTime = 300us;

constexpr double kMinTaskCycles = 6000;
constexpr unsigned kMaxTasksPerThread = 32;
/// A call can be interrupted between tasks, so there are more if they would be
/// longer than this.
constexpr double kMaxTaskCycles = 1e6;

/// Waits actively until `isDone()` or for `timeout`. Returns whether it is
/// done.
template <typename Predicate>
static bool spinUntil(Predicate isDone, std::chrono::nanoseconds timeout) {
  auto start = std::chrono::steady_clock::now();
  while (!isDone()) {
    auto waited = std::chrono::steady_clock::now() - start;
    if (waited > timeout)
      return false;
    if (waited > kSpinTime)
      std::this_thread::yield();
    edgewise::hintSpinWait();
  }
  return true;
}

namespace {
/// The tasks of one parallel loop.
class Loop {
public:
  explicit Loop(unsigned numThreads) : ranges(numThreads) {}

  unsigned getNumThreads() const { return ranges.size(); }
  void start(size_t numTasks, void (*invoke)(const void *, size_t),
             const void *body);
  void takeTasks(unsigned self);
  /// Rethrows a task's exception. No thread may still be taking tasks.
  void finish();

private:
  struct alignas(kCacheLineBytes) TaskRange {
    std::atomic<size_t> next;
    size_t end;
  };

  std::vector<TaskRange> ranges;
  void (*loopInvoke)(const void *, size_t) = nullptr;
  const void *loopBody = nullptr;
  std::atomic<bool> hasFailed = false;
  std::exception_ptr failure;
};

class ThreadPool {
public:
  explicit ThreadPool(unsigned numThreads);
  ~ThreadPool() { stop(); }

  unsigned size() const { return loop.getNumThreads(); }
  void run(size_t numTasks, void (*invoke)(const void *, size_t),
           const void *body);

private:
  void work(unsigned self);
  void announce();
  void stop();

  std::vector<std::thread> workers;

  alignas(kCacheLineBytes) std::atomic<uint64_t> generation = 0;
  std::atomic<bool> isOpen = false;
  std::atomic<bool> isStopping = false;
  std::atomic<unsigned> numJoined = 0;
  std::atomic<unsigned> numSleeping = 0;
  /// A worker reads it only while counted in `numJoined`, and only after seeing
  /// `isOpen`.
  Loop loop;

  alignas(kCacheLineBytes) std::mutex mutex;
  std::condition_variable wake;
};
} // namespace

void Loop::start(size_t numTasks, void (*invoke)(const void *, size_t),
                 const void *body) {
  auto total = static_cast<int64_t>(numTasks);
  for (unsigned self = 0; self < ranges.size(); ++self) {
    ranges[self].next.store(getPartBegin(total, self, ranges.size()),
                            std::memory_order_relaxed);
    ranges[self].end = getPartBegin(total, self + 1, ranges.size());
  }
  loopInvoke = invoke;
  loopBody = body;
}

void Loop::takeTasks(unsigned self) {
  std::optional<CancellationScope> helping;
  if (self != 0)
    helping.emplace(hasFailed);
  try {
    for (unsigned step = 0; step < ranges.size(); ++step) {
      TaskRange &range = ranges[(self + step) % ranges.size()];
      while (range.next.load(std::memory_order_relaxed) < range.end) {
        checkInterrupt();
        size_t task = range.next.fetch_add(1, std::memory_order_relaxed);
        if (task < range.end)
          loopInvoke(loopBody, task);
      }
    }
  } catch (...) {
    if (!hasFailed.exchange(true))
      failure = std::current_exception();
  }
}

void Loop::finish() {
  if (!failure)
    return;
  hasFailed = false;
  std::rethrow_exception(std::exchange(failure, nullptr));
}

ThreadPool::ThreadPool(unsigned numThreads) : loop(numThreads) {
  try {
    for (unsigned self = 1; self < numThreads; ++self)
      workers.emplace_back([this, self] { work(self); });
  } catch (...) {
    stop();
    throw;
  }
}

void ThreadPool::stop() {
  isStopping = true;
  announce();
  for (std::thread &worker : workers)
    worker.join();
}

void ThreadPool::announce() {
  ++generation;
  if (numSleeping == 0)
    return;
  std::scoped_lock lock(mutex);
  wake.notify_all();
}

void ThreadPool::work(unsigned self) {
  uint64_t seen = 0;
  auto hasNews = [&] { return generation != seen; };
  while (!isStopping) {
    if (!spinUntil(hasNews, kAwakeTime)) {
      std::unique_lock lock(mutex);
      ++numSleeping;
      wake.wait(lock, hasNews);
      --numSleeping;
    }
    seen = generation;
    ++numJoined;
    if (isOpen)
      loop.takeTasks(self);
    --numJoined;
  }
}

void ThreadPool::run(size_t numTasks, void (*invoke)(const void *, size_t),
                     const void *body) {
  loop.start(numTasks, invoke, body);
  isOpen = true;
  announce();

  loop.takeTasks(0);
  isOpen = false;
  spinUntil([&] { return numJoined == 0; }, std::chrono::nanoseconds::max());
  loop.finish();
}

/// Runs `loop` on the threads that `team` lends.
static void runOnTeam(EwTeam team, Loop &loop) {
  struct Context {
    Loop &loop;
    std::thread::id caller = std::this_thread::get_id();
    std::atomic<unsigned> numHelpers = 0;
  } context{loop};
  auto work = [](void *opaque) {
    auto &[loop, caller, numHelpers] = *static_cast<Context *>(opaque);
    loop.takeTasks(std::this_thread::get_id() == caller ? 0 : ++numHelpers);
  };
  team(work, &context, loop.getNumThreads(), /*flags=*/0);
  loop.finish();
}

//===----------------------------------------------------------------------===//
// The process's pool
//===----------------------------------------------------------------------===//

/// Never destroyed at exit, when another thread may still be using it.
static ThreadPool *pool = nullptr;
/// Whoever sets this owns `pool`.
static std::atomic<bool> isPoolTaken = false;
static std::atomic<unsigned> requestedThreads = 0;

/// A forked child has none of its parent's workers, so it starts a new pool.
[[maybe_unused]] static const int forkHandler =
    pthread_atfork(nullptr, nullptr, [] {
      pool = nullptr;
      isPoolTaken = false;
    });

static thread_local bool isThreadAlone = false;
static thread_local EwTeam borrowedTeam = nullptr;

void edgewise::runtime::borrowThreads(EwTeam team) { borrowedTeam = team; }

RunAlone::RunAlone(bool isAlone)
    : wasAlone(std::exchange(isThreadAlone, isAlone)) {}

RunAlone::~RunAlone() { isThreadAlone = wasAlone; }

unsigned edgewise::runtime::getNumCores() {
  static const unsigned numCores = [] {
    cpu_set_t cores;
    unsigned count = sched_getaffinity(0, sizeof cores, &cores) == 0
                         ? CPU_COUNT(&cores)
                         : std::thread::hardware_concurrency();
    return std::clamp<unsigned>(count, 1, EW_MAX_THREADS);
  }();
  return numCores;
}

unsigned edgewise::runtime::getNumThreads() {
  if (isThreadAlone)
    return 1;
  unsigned requested = requestedThreads.load(std::memory_order_relaxed);
  return requested ? requested : getNumCores();
}

void edgewise::runtime::setNumThreads(unsigned count) {
  requestedThreads.store(count, std::memory_order_relaxed);
}

size_t edgewise::runtime::getNumTasks(double cycles) {
  unsigned numThreads = getNumThreads();
  double most = numThreads == 1 ? 1 : numThreads * kMaxTasksPerThread;
  auto count =
      static_cast<size_t>(std::max(std::min(cycles / kMinTaskCycles, most),
                                   std::min(cycles / kMaxTaskCycles, 1e9)));
  return count > numThreads ? count - count % numThreads
                            : std::max<size_t>(count, 1);
}

void edgewise::runtime::detail::runTasks(size_t numTasks,
                                         void (*invoke)(const void *, size_t),
                                         const void *body) {
  unsigned numThreads = getNumThreads();
  if (numTasks <= 1 || numThreads == 1 || isPoolTaken.exchange(true)) {
    for (size_t task = 0; task < numTasks; ++task) {
      checkInterrupt();
      invoke(body, task);
    }
    return;
  }

  struct Release {
    ~Release() { isPoolTaken.store(false, std::memory_order_release); }
  } release;
  if (borrowedTeam) {
    Loop loop(numThreads);
    loop.start(numTasks, invoke, body);
    return runOnTeam(borrowedTeam, loop);
  }
  if (!pool || pool->size() != numThreads) {
    delete std::exchange(pool, nullptr);
    pool = new ThreadPool(numThreads);
  }
  pool->run(numTasks, invoke, body);
}
