//===- AllocationTracker.cpp - The memory that one call holds -------------===//

#include "AllocationTracker.h"

#include <algorithm>
#include <cassert>

using namespace edgewise::runtime;

void *Ledger::allocate(size_t bytes, Device &device) {
  entries.push_back({allocateOn(device, bytes), bytes, liveBytes + bytes});
  liveBytes += bytes;
  return entries.back().buffer.get();
}

void Ledger::deallocate(void *data) { erase(find(data)); }

void Ledger::countTransient(size_t bytes) {
  size_t &peak =
      entries.empty() ? peakUntilFirst : entries.back().peakUntilNext;
  peak = std::max(peak, liveBytes + bytes);
}

bool Ledger::owns(const void *data) const {
  return std::any_of(entries.begin(), entries.end(), [&](const Entry &entry) {
    return entry.buffer.get() == data;
  });
}

void Ledger::detach(void *data) {
  auto entry = find(data);
  for (auto later = entry; later != entries.end(); ++later)
    later->peakUntilNext -= entry->bytes;
  [[maybe_unused]] char *released = entry->buffer.release();
  erase(entry);
}

size_t Ledger::getPeakTemporaryBytes() const {
  size_t peak = peakUntilFirst;
  for (const Entry &entry : entries)
    peak = std::max(peak, entry.peakUntilNext);
  return peak;
}

std::vector<Ledger::Entry>::iterator Ledger::find(const void *data) {
  assert(owns(data) && "not a buffer of this call");
  return std::find_if(entries.begin(), entries.end(), [&](const Entry &entry) {
    return entry.buffer.get() == data;
  });
}

void Ledger::erase(std::vector<Entry>::iterator entry) {
  size_t &peak = entry == entries.begin() ? peakUntilFirst
                                          : std::prev(entry)->peakUntilNext;
  peak = std::max(peak, entry->peakUntilNext);
  liveBytes -= entry->bytes;
  entries.erase(entry);
}
