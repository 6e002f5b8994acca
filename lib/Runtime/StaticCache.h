//===- StaticCache.h - Work that a binding keeps ----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_STATICCACHE_H
#define EDGEWISE_LIB_RUNTIME_STATICCACHE_H

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace edgewise::runtime {

/// Holds one value for each slot: for each place in a compiled function that
/// works on static arguments alone.
class StaticCache {
public:
  /// Returns the value in `slot`. If there is none, or it was made for other
  /// `extents`, `create()` replaces it; calls that still use the old one keep
  /// it alive.
  template <typename T, typename Create>
  std::shared_ptr<T> get(int64_t slot, std::span<const int64_t> extents,
                         Create create) {
    std::scoped_lock lock(mutex);
    Entry &entry = entries[slot];
    if (!entry.value || !std::ranges::equal(entry.extents, extents)) {
      entry.value = nullptr;
      entry.extents.assign(extents.begin(), extents.end());
      entry.value = create();
    }
    return std::static_pointer_cast<T>(entry.value);
  }

private:
  struct Entry {
    std::vector<int64_t> extents;
    std::shared_ptr<void> value;
  };

  std::mutex mutex;
  std::map<int64_t, Entry> entries;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_STATICCACHE_H
