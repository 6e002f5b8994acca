//===- Memory.cpp - Host memory -------------------------------------------===//

#include "Memory.h"

#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/Place.h"
#include "edgewise/Runtime/Shapes.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>
#include <vector>

using namespace edgewise;
using namespace edgewise::runtime;

namespace {
/// Stands right before the data. Blocks are aligned by hand because glibc
/// cannot reuse a freed `aligned_alloc` block for a request of the same size,
/// so every call would fault its result in anew.
struct Header {
  void *block;
  size_t bytes;
};
} // namespace

/// Below this size a buffer holds too few whole huge pages to repay the call.
constexpr size_t kHugePageThreshold = size_t{4} << 20;

static std::atomic<size_t> liveBytes;
/// The first byte of each block that `quarantine` was given.
static std::atomic<const std::vector<const char *> *> quarantined = nullptr;

static size_t getMachineBytes() {
  static const size_t bytes = [] {
    struct sysinfo info{};
    if (sysinfo(&info) != 0)
      return SIZE_MAX / 2;
    return (info.totalram + info.totalswap) * info.mem_unit;
  }();
  return bytes;
}

/// Rows are read at random, so large arrays would miss the TLB on every read.
static void adviseHugePages(char *data, size_t bytes) {
  size_t intoPage = reinterpret_cast<uintptr_t>(data) % getpagesize();
  madvise(data - intoPage, bytes + intoPage, MADV_HUGEPAGE);
}

size_t runtime::getArrayBytes(std::span<const int64_t> shape,
                              size_t elementBytes) {
  // Zero extents are passed over so that the strides are known to fit too.
  auto bytes = static_cast<int64_t>(elementBytes);
  for (int64_t extent : shape) {
    if (extent < 0)
      throw Error(EW_INVALID_ARGUMENT, "an array cannot have the extent ",
                  extent, "; extents are 0 or more");
    if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes))
      throw Error(EW_OUT_OF_MEMORY, "cannot allocate an array of shape ",
                  formatShape(shape), ": its size exceeds 2^63 bytes");
  }
  return std::count(shape.begin(), shape.end(), 0) ? 0 : bytes;
}

void *runtime::allocate(size_t bytes) {
  size_t held = liveBytes.load(std::memory_order_relaxed);
  size_t space = bytes + sizeof(Header) + kCacheLineBytes;
  void *block = bytes + held <= getMachineBytes() ? malloc(space) : nullptr;
  if (!block)
    throw Error(EW_OUT_OF_MEMORY, "cannot allocate ", bytes, " bytes, with ",
                held, " in use on a machine of ", getMachineBytes());
  liveBytes.fetch_add(bytes, std::memory_order_relaxed);

  void *data = static_cast<Header *>(block) + 1;
  std::align(kCacheLineBytes, bytes, data, space);
  static_cast<Header *>(data)[-1] = {block, bytes};
  if (bytes >= kHugePageThreshold)
    adviseHugePages(static_cast<char *>(data), bytes);
  return data;
}

void runtime::deallocate(void *data) {
  if (!data)
    return;
  Header header = static_cast<Header *>(data)[-1];
  if (const auto *blocks = quarantined.load(std::memory_order_acquire))
    for (const char *block : *blocks)
      if (block >= data && block < static_cast<char *>(data) + header.bytes)
        return;
  liveBytes.fetch_sub(header.bytes, std::memory_order_relaxed);
  free(header.block);
}

void runtime::quarantine(std::span<const std::span<char>> blocks) {
  const auto *earlier = quarantined.load(std::memory_order_acquire);
  auto *starts = new std::vector<const char *>(
      earlier ? *earlier : std::vector<const char *>());
  for (std::span<char> block : blocks)
    starts->push_back(block.data());
  quarantined.store(starts, std::memory_order_release);
}

size_t runtime::getTensorBytes(const EwTensor &tensor) {
  if (!ewDTypeGetName(tensor.dtype))
    throw Error(EW_INVALID_ARGUMENT, tensor.dtype, " is not an EwDType");
  if (tensor.rank < 0 || tensor.rank > EW_MAX_RANK)
    throw Error(EW_INVALID_ARGUMENT, "rank ", tensor.rank,
                " is not between 0 and ", EW_MAX_RANK);
  return getArrayBytes(getShape(tensor), ewDTypeGetSize(tensor.dtype));
}

size_t runtime::getRowBytes(const EwTensor &tensor) {
  return getArrayBytes(getShape(tensor).subspan(1),
                       ewDTypeGetSize(tensor.dtype));
}

EwTensor runtime::getTensor(const EwrtArray &array, EwDType dtype) {
  EwTensor tensor = {
      array.data, dtype, static_cast<int32_t>(array.rank), {}, kHost};
  std::copy_n(array.shape, array.rank, tensor.shape);
  return tensor;
}
