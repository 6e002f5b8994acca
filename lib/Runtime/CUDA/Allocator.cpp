//===- Allocator.cpp - Device memory, in the order of streams -------------===//

#include "Allocator.h"

#include "Runtime/Core/Memory.h"
#include "edgewise/Runtime/Error.h"

#include <algorithm>
#include <bit>

using namespace edgewise;
using namespace edgewise::runtime;
using namespace edgewise::runtime::cuda;

/// The pool grows by tens of megabytes at a time. With a lower bound than this,
/// it would shrink and grow again in every call.
constexpr uint64_t kMinReleaseThreshold = 64 << 20;
/// That of `cuMemAlloc`, which cuBLAS expects of its workspace.
constexpr uintptr_t kCallersAlignment = 256;

void *Allocator::takeFromPool(size_t bytes, Stream stream) {
  std::scoped_lock lock(mutex);
  if (!pool) {
    PoolProperties properties = {kPinned, 0, kOnDevice, ordinal};
    EDGEWISE_CHECKED(driver, cuMemPoolCreate, &pool, &properties);
  }
  Address data = nullptr;
  Result result = driver.cuMemAllocFromPoolAsync(&data, bytes, pool, stream);
  if (result == kOutOfMemory)
    return nullptr;
  driver.check(result, "cuMemAllocFromPoolAsync");

  pooledBytes += bytes;
  if (uint64_t wanted = std::max(pooledBytes / 2 * 3, kMinReleaseThreshold);
      wanted > releaseThreshold) {
    BesideCapture scope;
    releaseThreshold = wanted;
    EDGEWISE_CHECKED(driver, cuMemPoolSetAttribute, pool, kReleaseThreshold,
                     &releaseThreshold);
  }
  return data;
}

static void *takeFromCaller(const EwAllocator &source, size_t bytes,
                            Stream stream) {
  void *data = source.allocate(source.context, bytes, stream);
  if (std::bit_cast<uintptr_t>(data) % kCallersAlignment == 0)
    return data;
  source.deallocate(source.context, data);
  throw Error(EW_INVALID_ARGUMENT, "the allocator gave the address ", data,
              ", which is not aligned to ", kCallersAlignment, " bytes");
}

void *Allocator::allocate(size_t bytes, Lifetime lifetime, Queue home,
                          const std::optional<EwAllocator> &source) {
  // A kernel may load the whole vector that an array ends in.
  bytes = std::max<size_t>(bytes, 1);
  bytes += -bytes % kEwrtDeviceAlignment;
  bool isCapturing = home.isCapturing();
  if (!isCapturing)
    releasePostponed(&home);

  void *data = nullptr;
  if (source) {
    data = takeFromCaller(*source, bytes, home.stream);
  } else if (isCapturing && lifetime == Lifetime::BeyondCall) {
    // A graph's own memory would have to be freed between any two replays.
    BesideCapture scope;
    data = takeFromPool(bytes, own.stream);
    EDGEWISE_CHECKED(driver, cuStreamSynchronize, own.stream);
  } else if (data = takeFromPool(bytes, home.stream); !data && !isCapturing) {
    releasePostponed(nullptr);
    data = takeFromPool(bytes, home.stream);
  }
  if (data) {
    std::scoped_lock lock(mutex);
    blocks.emplace(data,
                   Block{static_cast<char *>(data), bytes, home, source,
                         isCapturing && lifetime == Lifetime::WithinCall});
  }
  return data;
}

void Allocator::release(const Block &block, Queue queue) {
  for (Queue guest : block.guests)
    milestones.follow(queue, guest);
  if (block.source)
    return block.source->deallocate(block.source->context, block.data);
  BesideCapture scope;
  EDGEWISE_CHECKED(driver, cuMemFreeAsync, block.data, queue.stream);
  std::scoped_lock lock(mutex);
  pooledBytes -= block.bytes;
}

void Allocator::releasePostponed(const Queue *home) {
  std::list<Block> due;
  {
    std::scoped_lock lock(mutex);
    for (auto next = postponed.begin(); next != postponed.end();)
      if (auto block = next++; home ? block->home == *home : !block->source)
        due.splice(due.end(), postponed, block);
  }
  // Memory is short, so it is worth waiting for every home, wherever it is.
  if (!home)
    EDGEWISE_CHECKED(driver, cuCtxSynchronize);
  for (const Block &block : due)
    release(block, home ? *home : own);
}

void Allocator::deallocate(void *data, Queue current) {
  std::unique_lock lock(mutex);
  auto entry = blocks.extract(data);
  lock.unlock();
  if (!entry)
    return;
  Block &block = entry.mapped();
  bool isHomeAlive = block.home == current || block.home == own || block.source;
  bool needsHome = !block.source || !block.guests.empty();
  if (!needsHome ||
      (isHomeAlive && (block.isCaptured || !block.home.isCapturing())))
    return release(block, block.home);
  lock.lock();
  postponed.push_back(std::move(block));
}

void Allocator::acquire(const void *data, Queue current) {
  std::scoped_lock lock(mutex);
  auto entry = blocks.lower_bound(data);
  if (entry == blocks.end())
    return;
  Block &block = entry->second;
  // Whoever launches a CUDA graph orders it, as with any of its inputs.
  if (data >= block.data + block.bytes || block.home == current ||
      std::ranges::count(block.guests, current) || current.isCapturing())
    return;
  milestones.follow(current, block.home);
  block.guests.push_back(current);
}

void Allocator::publish(Queue current) {
  if (!current.isCapturing())
    milestones.record(current);
}
