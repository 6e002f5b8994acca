//===- Allocator.h - Device memory, in the order of streams -----*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_ALLOCATOR_H
#define EDGEWISE_LIB_RUNTIME_CUDA_ALLOCATOR_H

#include "Queues.h"
#include "Runtime/Core/Device.h"

#include <list>

namespace edgewise::runtime::cuda {

/// Takes memory from a caller's allocator, or else from a pool of the driver's.
/// Either reuses a block in the order of its home, the stream that it was
/// allocated for. So another stream follows the home before it uses the block,
/// and the home follows that stream before it frees it.
///
/// The device's context must be current. A caller's allocator is never called
/// under a lock.
class Allocator {
public:
  /// `own` is a stream that lasts, and that is never captured.
  Allocator(Ordinal ordinal, Queue own) : ordinal(ordinal), own(own) {}

  /// Returns null if there is no room.
  void *allocate(size_t bytes, Lifetime lifetime, Queue home,
                 const std::optional<EwAllocator> &source);
  void deallocate(void *data, Queue current);

  // As in `Device`.
  void acquire(const void *data, Queue current);
  void publish(Queue current);

private:
  struct Block {
    char *data;
    size_t bytes;
    Queue home;
    /// Null for the pool.
    std::optional<EwAllocator> source;
    /// Whether it is a temporary of a CUDA graph.
    bool isCaptured;
    /// The other streams that have acquired it.
    std::vector<Queue> guests = {};
  };

  void *takeFromPool(size_t bytes, Stream stream);
  void release(const Block &block, Queue queue);
  /// Releases the postponed blocks of `home` or, if that is null, all.
  void releasePostponed(const Queue *home);

  const Driver &driver = Driver::get();
  Ordinal ordinal;
  Queue own;
  Milestones milestones;

  /// Guards what follows.
  std::mutex mutex;
  std::map<const void *, Block, std::greater<>> blocks;
  /// Those that were freed while their home was being captured, or might have
  /// been destroyed. They wait until it is used again.
  std::list<Block> postponed;
  Pool pool = nullptr;
  size_t pooledBytes = 0;
  uint64_t releaseThreshold = 0;
};

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_ALLOCATOR_H
