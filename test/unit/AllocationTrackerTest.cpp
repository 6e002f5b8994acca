//===- AllocationTrackerTest.cpp - Tests of memory and its accounting -----===//

#include "Runtime/Core/AllocationTracker.h"

#include "edgewise/Runtime/Error.h"
#include "gtest/gtest.h"

#include <array>

using namespace edgewise;
using namespace edgewise::runtime;

TEST(Memory, IsAlignedEvenWhenEmpty) {
  for (size_t bytes : {0, 1, 100, 5 << 20}) {
    Buffer<char> buffer = allocateBuffer<char>(bytes);
    ASSERT_NE(buffer, nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.get()) % kCacheLineBytes, 0U);
    std::fill_n(buffer.get(), bytes, 1);
  }
}

TEST(Memory, RefusesWhatTheMachineLacks) {
  EXPECT_THROW(allocate(size_t{1} << 60), Error);
}

TEST(Memory, SizesNeverWrap) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_EQ(getArrayBytes(std::array<int64_t, 2>{kHuge, 3}, 4), 12U * kHuge);
  EXPECT_EQ(getArrayBytes(std::array<int64_t, 2>{kHuge, 0}, 4), 0U);
  EXPECT_THROW(getArrayBytes(std::array{kHuge, kHuge}, 4), Error);
  EXPECT_THROW(getArrayBytes(std::array<int64_t, 1>{-2}, 4), Error);
}

TEST(AllocationTracker, ResultsAreNotTemporary) {
  AllocationTracker allocations;
  void *first = allocations.allocate(100);
  void *result = allocations.allocate(5000);
  void *second = allocations.allocate(30);
  allocations.deallocate(first);
  allocations.countTransient(90);
  allocations.deallocate(second);
  allocations.detach(result);
  EXPECT_EQ(allocations.getPeakTemporaryBytes(), 130U);
  EXPECT_FALSE(allocations.owns(result));
  deallocate(result);
}

TEST(AllocationTracker, RemembersAPeakFromBeforeTheResult) {
  AllocationTracker allocations;
  allocations.deallocate(allocations.allocate(700));
  void *result = allocations.allocate(500);
  allocations.deallocate(allocations.allocate(300));
  allocations.detach(result);
  EXPECT_EQ(allocations.getPeakTemporaryBytes(), 700U);
  deallocate(result);
}
