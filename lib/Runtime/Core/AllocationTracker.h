//===- AllocationTracker.h - The memory that one call holds -----*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_ALLOCATIONTRACKER_H
#define EDGEWISE_LIB_RUNTIME_CORE_ALLOCATIONTRACKER_H

#include "Device.h"
#include "Memory.h"

#include <vector>

namespace edgewise::runtime {

/// Owns the buffers of a call, so that a failed call leaks nothing, and
/// measures how much of them is temporary. Only the calling thread uses it.
class AllocationTracker {
public:
  void *allocate(size_t bytes, Device &device = getHost(),
                 Lifetime lifetime = Lifetime::WithinCall);
  void deallocate(void *data);

  /// Counts memory that is held right now but was allocated elsewhere.
  void countTransient(size_t bytes);

  bool owns(const void *data) const;
  Lifetime getLifetime(const void *data) { return find(data)->lifetime; }

  /// Gives up `data`, which from its allocation on no longer counts as
  /// temporary.
  void detach(void *data);

  size_t getPeakTemporaryBytes() const;

private:
  /// Which buffers are results is known only at the end, so the peak is kept
  /// for each stretch of time between two live buffers' allocations.
  struct Entry {
    DeviceBuffer<> buffer;
    size_t bytes;
    size_t peakUntilNext;
    Lifetime lifetime;
  };

  std::vector<Entry>::iterator find(const void *data);
  void erase(std::vector<Entry>::iterator entry);

  std::vector<Entry> entries;
  size_t peakUntilFirst = 0;
  size_t liveBytes = 0;
};

/// An uninitialised array that is counted by an `AllocationTracker`.
template <typename T>
class Scratch {
public:
  Scratch(AllocationTracker &allocations, size_t size,
          Device &device = getHost())
      : allocations(allocations),
        elements(
            static_cast<T *>(allocations.allocate(size * sizeof(T), device))) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { allocations.deallocate(elements); }

  T *data() const { return elements; }
  T &operator[](size_t index) const { return elements[index]; }

private:
  AllocationTracker &allocations;
  T *elements;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_ALLOCATIONTRACKER_H
