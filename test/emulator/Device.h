//===- Device.h - An emulated GPU's memory and streams ----------*- C++ -*-===//

#ifndef EDGEWISE_TEST_EMULATOR_DEVICE_H
#define EDGEWISE_TEST_EMULATOR_DEVICE_H

#include "Kernel.h"

#include <deque>
#include <list>
#include <mutex>
#include <stdexcept>

namespace edgewise::emulator {

/// What hardware would fail on, or silently get wrong.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Work is done only when something waits for it, so a missing wait shows.
struct Queue {
  Device *device;
  std::deque<std::function<void()>> work = {};
};

/// A GPU, which is also its own primary context.
class Device {
public:
  explicit Device(int number);

  /// Returns an address that no host can dereference, or 0 if there is no room.
  uint64_t allocate(size_t bytes);
  bool deallocate(uint64_t address);
  size_t getFreeBytes() const { return kTotalBytes - usedBytes; }

  /// Throws unless the range lies in one of this device's allocations.
  char *find(uint64_t address, size_t bytes);
  /// Returns whether the range runs past the end of an allocation.
  bool endsWithin(uint64_t address, size_t bytes) const;

  Queue &addQueue() { return queues.emplace_back(Queue{this}); }
  Queue &getDefaultQueue() { return queues.front(); }
  void finish(Queue &queue);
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
  uint64_t firstAddress;
  /// Each has a window of addresses, which is never used again.
  std::vector<std::vector<char>> allocations;
  size_t usedBytes = 0;
  std::list<Queue> queues;
};

/// Guards the whole emulator.
std::mutex &getMutex();

/// Returns the device whose context is current on this thread, or null.
Device *getCurrentDevice();

/// Returns the queue of a stream of the current context, or null.
Queue *findQueue(void *stream);

} // namespace edgewise::emulator

#endif // EDGEWISE_TEST_EMULATOR_DEVICE_H
