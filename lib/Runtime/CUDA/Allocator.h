//===- Allocator.h - Keeping device memory for reuse ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_ALLOCATOR_H
#define EDGEWISE_LIB_RUNTIME_CUDA_ALLOCATOR_H

#include "Driver.h"

#include <map>
#include <mutex>
#include <unordered_map>

namespace edgewise::runtime::cuda {

/// The driver's own allocation and release wait for the whole device, so freed
/// blocks are kept. A block is reused only on the stream that it was allocated
/// for, whose order makes that safe without waiting.
class Allocator {
public:
  /// Returns null if the device is full, even without the kept blocks. The
  /// device's context must be current.
  void *allocate(size_t bytes, Stream stream);
  void deallocate(void *data) noexcept;

private:
  /// A stream and a size.
  using Kind = std::pair<Stream, size_t>;
  using Blocks = std::multimap<Kind, void *>;

  void releaseKept();

  std::mutex mutex;
  Blocks kept;
  /// Holds each live block's entry of `kept`, so that freeing allocates
  /// nothing.
  std::unordered_map<void *, Blocks::node_type> live;
};

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_ALLOCATOR_H
