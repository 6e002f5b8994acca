//===- ThreadPoolTest.cpp - Tests of the thread pool ----------------------===//

#include "Runtime/Core/ThreadPool.h"

#include "gmock/gmock.h"

#include <atomic>
#include <ctime>
#include <latch>
#include <sys/wait.h>
#include <thread>

using namespace edgewise::runtime;
using namespace std::chrono_literals;
using testing::Each;

/// Returns only if two tasks run at the same time.
static void runTwoTasksThatMeet() {
  std::latch both(2);
  parallelFor(2, [&](size_t) { both.arrive_and_wait(); });
}

TEST(ThreadPool, RunsOnABorrowedTeam) {
  static std::atomic<unsigned> numLent;
  numLent = 0;
  ewSetNumThreads(3);
  ewBorrowThreads(
      [](void (*work)(void *), void *context, unsigned count, unsigned) {
        std::vector<std::jthread> team;
        for (; numLent < count; ++numLent)
          team.emplace_back(work, context);
      });
  std::vector<int> visits(100);
  parallelFor(visits.size(), [&](size_t task) { ++visits[task]; });
  ewBorrowThreads(nullptr);
  ewSetNumThreads(0);
  EXPECT_EQ(numLent, 3u);
  EXPECT_EQ(visits, std::vector<int>(100, 1));
}

TEST(ThreadPool, RunsEveryTaskOnce) {
  for (unsigned threads : {1, 2, 7}) {
    setNumThreads(threads);
    for (size_t numTasks = 0; numTasks < 300; ++numTasks) {
      std::vector<int> runs(numTasks);
      parallelFor(numTasks, [&](size_t task) { ++runs[task]; });
      ASSERT_THAT(runs, Each(1));
    }
  }
}

TEST(ThreadPool, RangesCoverEverythingOnce) {
  setNumThreads(3);
  for (int64_t size : {0, 1, 5, 1001}) {
    std::vector<int> runs(size);
    parallelForRanges(size, 1e6, [&](int64_t begin, int64_t end) {
      while (begin < end)
        ++runs[begin++];
    });
    EXPECT_THAT(runs, Each(1));
  }
}

TEST(ThreadPool, SleepsWhenIdleAndWakesAgain) {
  setNumThreads(4);
  runTwoTasksThatMeet();
  std::this_thread::sleep_for(100ms);
  std::clock_t before = std::clock();
  std::this_thread::sleep_for(200ms);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 20);
  runTwoTasksThatMeet();
}

TEST(ThreadPool, RethrowsAndStaysUsable) {
  setNumThreads(3);
  auto throwOnOdd = [](size_t task) {
    if (task % 2)
      throw std::bad_alloc();
  };
  EXPECT_THROW(parallelFor(64, throwOnOdd), std::bad_alloc);
  runTwoTasksThatMeet();
}

TEST(ThreadPool, ServesNestedLoopsAndSeveralCallers) {
  setNumThreads(3);
  std::atomic<int> total = 0;
  auto runLoops = [&] {
    for (int round = 0; round < 200; ++round)
      parallelFor(4, [&](size_t) { parallelFor(5, [&](size_t) { ++total; }); });
  };
  std::thread other(runLoops);
  runLoops();
  other.join();
  EXPECT_EQ(total, 2 * 200 * 4 * 5);
}

TEST(ThreadPool, WorksInAForkedChild) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "TSan cannot start threads after a multithreaded fork";
#endif
  setNumThreads(2);
  runTwoTasksThatMeet();
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    runTwoTasksThatMeet();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
