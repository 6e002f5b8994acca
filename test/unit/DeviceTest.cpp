//===- DeviceTest.cpp - Tests of the runtime on emulated GPUs -------------===//

#include "RandomGraph.h"

#include "Runtime/CUDA/Driver.h"
#include "Runtime/Core/Call.h"
#include "Runtime/Core/ParallelDo.h"
#include "Runtime/Graph/SortEdgesOnDevice.h"

#include "edgewise/Runtime/Error.h"

#include "gmock/gmock.h"

#include <barrier>
#include <numeric>
#include <thread>

using namespace edgewise;
using namespace edgewise::runtime;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The last one is for the test that ruins its context.
[[maybe_unused]] static const int emulation =
    setenv("EDGEWISE_EMULATE_CUDA", "3", /*replace=*/1);

constexpr EwPlace kFirst = {EW_CUDA, 0}, kSecond = {EW_CUDA, 1};

static Accelerator &getGPU(EwPlace place) {
  return static_cast<Accelerator &>(getDevice(place));
}

template <typename T>
static DeviceBuffer<T> upload(Device &gpu, const std::vector<T> &elements) {
  auto buffer = allocateOn<T>(gpu, elements.size());
  transfer(gpu, buffer.get(), getHost(), elements.data(),
           elements.size() * sizeof(T));
  return buffer;
}

template <typename T>
static std::vector<T> download(Device &gpu, EwrtSpan<T> span) {
  std::vector<T> elements(span.size);
  transfer(getHost(), elements.data(), gpu, span.data, span.size * sizeof(T));
  return elements;
}

TEST(Device, PropertiesAreSafeFromAnyThread) {
  std::vector<std::jthread> threads;
  for (int32_t index = 0; index < 8; ++index)
    threads.emplace_back([index] {
      EwDeviceProperties properties;
      ASSERT_EQ(ewGetDeviceProperties({EW_CUDA, index % 2}, &properties),
                EW_OK);
      EXPECT_EQ(properties.name, concat("Edgewise CUDA emulator ", index % 2));
    });
  EwDeviceProperties properties;
  EXPECT_EQ(ewGetDeviceProperties({EW_CUDA, 7}, &properties), EW_NO_DEVICE);
  EXPECT_STREQ(ewGetLastError(),
               "cannot use cuda:7: there are 3 CUDA devices, cuda:0 to cuda:2");
}

TEST(Device, CopiesBetweenGPUs) {
  auto source = upload<int>(getGPU(kFirst), {1, 2, 3});
  auto target = allocateOn<int>(getGPU(kSecond), 3);
  transfer(getGPU(kSecond), target.get(), getGPU(kFirst), source.get(),
           3 * sizeof(int));
  EXPECT_THAT(download<int>(getGPU(kSecond), {target.get(), 3}),
              ElementsAre(1, 2, 3));
}

TEST(Device, RunningOutOfMemoryLeavesItUsable) {
  EwTensor tensor = {nullptr, EW_I8, 1, {int64_t{1} << 40}, kFirst};
  EXPECT_EQ(ewTensorAllocate(&tensor), EW_OUT_OF_MEMORY);
  EXPECT_THAT(ewGetLastError(),
              HasSubstr("cannot allocate 1099511627776 bytes on cuda:0"));
  auto buffer = upload<int>(getGPU(kFirst), {7});
  EXPECT_EQ(getGPU(kFirst).read(buffer.get()), 7);
}

TEST(Device, LeavesNoContextCurrent) {
  getGPU(kSecond).synchronize();
  EXPECT_EQ(cuda::Driver::get().cuCtxSynchronize(), cuda::kInvalidContext);
}

TEST(Device, AMissingTransferIsAFault) {
  std::array<int32_t, 4> onHost = {};
  EXPECT_THAT(
      [&] { getGPU({EW_CUDA, 2}).findLargest({onHost.data(), 4, 4}); },
      ThrowsMessage<Error>(HasSubstr("is not in this device's memory")));
}

TEST(DeviceDeathTest, TheHostCannotTouchItsMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto buffer = allocateOn(getGPU(kFirst), 1);
  EXPECT_DEATH(*static_cast<volatile char *>(buffer.get()) = 1, "");
}

TEST(DeviceGrouping, ListsEachRowInTheCallersOrder) {
  Accelerator &gpu = getGPU(kSecond);
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph graph(seed);
    graph.src.resize(std::min<size_t>(graph.src.size(), 5000));
    graph.dst.resize(graph.src.size());
    auto src = upload(gpu, graph.src);
    auto dst = upload(gpu, graph.dst);
    EwrtIndices sources = graph.getSources(),
                destinations = graph.getDestinations();
    sources.data = src.get();
    destinations.data = dst.get();
    AllocationTracker allocations;
    DeviceGrouping grouping(gpu, sources, destinations,
                            std::ranges::is_sorted(graph.dst), allocations);

    std::vector<uint32_t> offsets = {0}, ids, ends, longRows;
    for (const std::vector<uint32_t> &row : graph.getRows()) {
      if (std::ssize(row) > kEwrtGpuPartLength)
        longRows.push_back(offsets.size() - 1);
      for (uint32_t edge : row) {
        ids.push_back(edge);
        ends.push_back(graph.src[edge]);
      }
      offsets.push_back(ids.size());
    }
    EwrtGpuRows rows = grouping.waitForRows().rows;
    EXPECT_EQ(download(gpu, rows.offsets), offsets);
    EXPECT_EQ(download(gpu, rows.sources), ends);
    EXPECT_EQ(download(gpu, rows.ids),
              std::ranges::is_sorted(ids) ? std::vector<uint32_t>() : ids);
    EXPECT_THAT(download(gpu, rows.longRows),
                testing::UnorderedElementsAreArray(longRows));
  }
}

TEST(DeviceGrouping, KeepsLanesBusyOnRMAT) {
  // With Graph500's probabilities, a bit of a destination is set in 24%.
  constexpr int kScale = 13;
  std::mt19937 random(0);
  std::vector<int32_t> ends(16 << kScale);
  for (int32_t &end : ends)
    for (int bit = 0; bit < kScale; ++bit)
      end = 2 * end + (random() % 100 < 24);
  Accelerator &gpu = getGPU(kFirst);
  auto memory = upload(gpu, ends);
  EwrtIndices indices = {memory.get(), std::ssize(ends), 4, 1 << kScale};
  AllocationTracker allocations;
  DeviceGrouping grouping(gpu, indices, indices, false, allocations);

  // The lengths of the items, in the order of the kernel's groups of threads.
  EwrtGpuBalancedRows task = grouping.waitForRows();
  std::vector<int64_t> lengths;
  std::vector<uint32_t> offsets = download(gpu, task.rows.offsets);
  for (uint32_t row : download(gpu, task.rows.longRows))
    for (int64_t rest = offsets[row + 1] - offsets[row]; rest > 0;
         rest -= kEwrtGpuPartLength)
      lengths.push_back(std::min(rest, kEwrtGpuPartLength));
  std::vector<uint32_t> segments = download(gpu, task.segments);
  for (size_t at = 3 * task.rows.longRows.size; at < segments.size(); at += 3)
    lengths.push_back(segments[at + 2] - segments[at + 1]);
  ASSERT_EQ(std::reduce(lengths.begin(), lengths.end()), std::ssize(ends));

  // A thread takes 4 features, and a warp goes on, 4 edges at a time, until its
  // longest item ends.
  for (int64_t width : {16, 64}) {
    int64_t numItems = 4 * kEwrtWarpSize / width, numSlots = 0;
    lengths.resize(divideCeil(std::ssize(lengths), numItems) * numItems);
    for (auto warp = lengths.begin(); warp != lengths.end(); warp += numItems)
      numSlots += numItems * 4 *
                  divideCeil(*std::max_element(warp, warp + numItems), 4);
    EXPECT_GE(100 * std::ssize(ends) / numSlots, 70)
        << "at the width " << width;
  }
}

TEST(ParallelDo, RunsItsPartsAtOnce) {
  static std::barrier meeting(5);
  static std::atomic<int> numMet = 0;
  Call call;
  parallelDo(call, {"here", EW_CPU, 5, [](EwrtCall *) {
                      meeting.arrive_and_wait();
                      ++numMet;
                    }});
  EXPECT_EQ(numMet, 5);
}
