//===- Device.h - An emulated GPU's memory and streams ----------*- C++ -*-===//

#ifndef EDGEWISE_TEST_EMULATOR_DEVICE_H
#define EDGEWISE_TEST_EMULATOR_DEVICE_H

#include "Kernel.h"

#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>

namespace edgewise::emulator {

/// What hardware would fail on, or silently get wrong.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

using Work = std::function<void()>;

/// What a stream records in place of doing it.
struct Capture {
  std::vector<Work> work;
  bool isValid = true;
};

/// Work is done only when something waits for it, so a missing wait shows.
struct Queue {
  /// Does the first `count` pieces of all the work that it has been given.
  void finish(size_t count);
  size_t getNumGiven() const { return numTaken + work.size(); }

  Device *device;
  /// Whether it takes turns with the legacy stream.
  bool isBlocking = true;
  bool isDestroyed = false;
  std::deque<Work> work = {};
  size_t numTaken = 0;
  std::unique_ptr<Capture> capture = nullptr;
};

/// A GPU, which is also its own primary context.
class Device {
public:
  explicit Device(int number);

  /// Returns an address that no host can dereference, or 0 if there is no room.
  uint64_t allocate(size_t bytes);
  bool deallocate(uint64_t address);
  /// Says whether an allocation may be used. That of a pool lives from its turn
  /// on a stream until that of its release.
  void setAlive(uint64_t address, bool isAlive);
  /// Returns host memory that kernels can use too.
  void *allocatePinned(size_t bytes);
  size_t getFreeBytes() const { return kTotalBytes - usedBytes; }

  /// Throws unless the range lies in one of this device's allocations.
  char *find(uint64_t address, size_t bytes);
  /// Returns whether the range runs past the end of an allocation.
  bool endsWithin(uint64_t address, size_t bytes) const;

  Queue &addQueue(bool isBlocking) {
    return queues.emplace_back(Queue{this, isBlocking});
  }
  Queue &getLegacyQueue() { return queues.front(); }
  std::list<Queue> &getQueues() { return queues; }
  void finishAll();

  static constexpr size_t kTotalBytes = size_t{4} << 30;
  static constexpr size_t kSharedBytes = 48 << 10;

  /// Both limits are small and odd on some device, so that nothing can assume
  /// the usual ones.
  const unsigned maxBlockSize;
  const unsigned maxGridSize;

  /// If not empty, what has ruined the context.
  std::string fault;

private:
  struct Allocation {
    std::vector<char> bytes;
    bool isAlive = true;
  };

  size_t getNumber(uint64_t address) const;

  uint64_t firstAddress;
  /// Each has a window of addresses, which is never used again.
  std::vector<Allocation> allocations;
  std::list<std::vector<char>> pinned;
  size_t usedBytes = 0;
  std::list<Queue> queues;
};

} // namespace edgewise::emulator

#endif // EDGEWISE_TEST_EMULATOR_DEVICE_H
