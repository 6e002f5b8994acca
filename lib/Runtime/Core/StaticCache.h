//===- StaticCache.h - Work that a binding keeps ----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_STATICCACHE_H
#define EDGEWISE_LIB_RUNTIME_CORE_STATICCACHE_H

#include "Device.h"
#include "edgewise/Runtime/ForkGuard.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

namespace edgewise::runtime {

/// Holds one value for each slot: for each place in a compiled function that
/// works on static arguments alone. Calls that use a value keep it alive after
/// it is replaced.
template <typename T>
class Slots {
public:
  using Key = std::vector<int64_t>;

  /// Returns the value in `slot` if it was made for `key`, and otherwise drops
  /// it.
  std::shared_ptr<T> find(int64_t slot, std::span<const int64_t> key) {
    std::scoped_lock lock(mutex);
    Entry &entry = entries[slot];
    if (!std::ranges::equal(entry.key, key))
      entry = {};
    return entry.value;
  }

  /// Returns a value of any slot that meets `predicate`.
  template <typename Predicate>
  std::shared_ptr<T> findIf(Predicate predicate) {
    std::scoped_lock lock(mutex);
    for (const auto &[slot, entry] : entries)
      if (entry.value && predicate(*entry.value))
        return entry.value;
    return nullptr;
  }

  /// Returns the value that is kept: an earlier one for `key` stays, since
  /// other slots may point into it.
  std::shared_ptr<T> put(int64_t slot, std::span<const int64_t> key,
                         std::shared_ptr<T> value) {
    std::scoped_lock lock(mutex);
    Entry &entry = entries[slot];
    if (!entry.value || !std::ranges::equal(entry.key, key))
      entry = {{key.begin(), key.end()}, std::move(value)};
    return entry.value;
  }

private:
  struct Entry {
    Key key;
    std::shared_ptr<T> value;
  };

  ForkSafeMutex mutex;
  std::map<int64_t, Entry> entries;
};

class Graph;
class Halo;

struct CachedArray {
  CachedArray(Device &device, size_t bytes, Lifetime lifetime)
      : data(allocateOn(device, bytes, lifetime)), bytes(bytes) {}

  void acquire() const { data.get_deleter().device->acquire(data.get()); }

  DeviceBuffer<> data;
  size_t bytes;
};

struct StaticCache {
  Slots<CachedArray> arrays;
  Slots<Graph> graphs;
  Slots<Halo> halos;
  Slots<int64_t> bounds;
  bool sharesGraphs = false;
  /// Those of `ewBindingAssume`, by their arrays' addresses and bytes.
  std::map<std::pair<const void *, size_t>, EwIndexFacts> facts;

  /// Keeps `value` even if its slot gets another, since a CUDA graph reads it.
  void pin(std::shared_ptr<const void> value) {
    std::scoped_lock lock(mutex);
    pinned.insert(std::move(value));
  }
  ForkSafeMutex mutex;
  std::set<std::shared_ptr<const void>> pinned;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_STATICCACHE_H
