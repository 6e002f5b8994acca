//===- Allocator.cpp - Keeping device memory for reuse --------------------===//

#include "Allocator.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

using namespace edgewise::runtime::cuda;

/// Rounds up by at most an eighth, so that batches of similar sizes share their
/// blocks. `EDGEWISE_CUDA_EXACT_SIZES` lets a memory checker see every overrun.
static size_t getBlockBytes(size_t bytes) {
  static const bool isExact = std::getenv("EDGEWISE_CUDA_EXACT_SIZES") ||
                              std::getenv("EDGEWISE_EMULATE_CUDA");
  bytes = std::max<size_t>(bytes, 1);
  size_t step = isExact ? 1 : std::max<size_t>(std::bit_floor(bytes) / 8, 512);
  return (bytes + step - 1) / step * step;
}

void *Allocator::allocate(size_t bytes, Stream stream) {
  const Driver &driver = Driver::get();
  Kind kind = {stream, getBlockBytes(bytes)};
  std::scoped_lock lock(mutex);
  auto block = kept.find(kind);
  if (block == kept.end()) {
    Address data = nullptr;
    Result result = driver.cuMemAlloc_v2(&data, kind.second);
    if (result == kOutOfMemory) {
      releaseKept();
      result = driver.cuMemAlloc_v2(&data, kind.second);
    }
    if (result == kOutOfMemory)
      return nullptr;
    driver.check(result, "cuMemAlloc");
    block = kept.emplace(kind, data);
  }
  void *data = block->second;
  Blocks::node_type &entry = live[data];
  entry = kept.extract(block);
  return data;
}

void Allocator::deallocate(void *data) noexcept {
  std::scoped_lock lock(mutex);
  if (auto entry = live.extract(data))
    kept.insert(std::move(entry.mapped()));
}

void Allocator::releaseKept() {
  const Driver &driver = Driver::get();
  EDGEWISE_CHECKED(driver, cuCtxSynchronize);
  while (!kept.empty())
    EDGEWISE_CHECKED(driver, cuMemFree_v2, kept.extract(kept.begin()).mapped());
}
