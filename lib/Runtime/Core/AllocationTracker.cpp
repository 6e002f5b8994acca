//===- AllocationTracker.cpp - The memory that one call holds -------------===//

#include "AllocationTracker.h"

#include <algorithm>
#include <cassert>

using namespace edgewise::runtime;

void *AllocationTracker::allocate(size_t bytes, Device &device,
                                  Lifetime lifetime) {
  entries.push_back({allocateOn(device, bytes, lifetime), bytes,
                     liveBytes + bytes, lifetime});
  liveBytes += bytes;
  return entries.back().buffer.get();
}

void AllocationTracker::deallocate(void *data) { erase(find(data)); }

void AllocationTracker::countTransient(size_t bytes) {
  size_t &peak =
      entries.empty() ? peakUntilFirst : entries.back().peakUntilNext;
  peak = std::max(peak, liveBytes + bytes);
}

bool AllocationTracker::owns(const void *data) const {
  return std::any_of(entries.begin(), entries.end(), [&](const Entry &entry) {
    return entry.buffer.get() == data;
  });
}

void AllocationTracker::detach(void *data) {
  auto entry = find(data);
  for (auto later = entry; later != entries.end(); ++later)
    later->peakUntilNext -= entry->bytes;
  [[maybe_unused]] char *released = entry->buffer.release();
  erase(entry);
}

size_t AllocationTracker::getPeakTemporaryBytes() const {
  size_t peak = peakUntilFirst;
  for (const Entry &entry : entries)
    peak = std::max(peak, entry.peakUntilNext);
  return peak;
}

std::vector<AllocationTracker::Entry>::iterator
AllocationTracker::find(const void *data) {
  assert(owns(data) && "not a buffer of this call");
  return std::find_if(entries.begin(), entries.end(), [&](const Entry &entry) {
    return entry.buffer.get() == data;
  });
}

void AllocationTracker::erase(std::vector<Entry>::iterator entry) {
  size_t &peak = entry == entries.begin() ? peakUntilFirst
                                          : std::prev(entry)->peakUntilNext;
  peak = std::max(peak, entry->peakUntilNext);
  liveBytes -= entry->bytes;
  entries.erase(entry);
}
