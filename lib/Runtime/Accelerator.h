//===- Accelerator.h - What all GPUs share ----------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_ACCELERATOR_H
#define EDGEWISE_LIB_RUNTIME_ACCELERATOR_H

#include "Device.h"

#include <array>
#include <bit>

namespace edgewise::runtime {

/// A kernel's parameter: an integer or an address.
struct Word {
  Word(std::integral auto value) : bits(static_cast<int64_t>(value)) {}
  Word(const void *address) : bits(std::bit_cast<int64_t>(address)) {}

  int64_t bits;
};

/// A GPU. An implementation supplies memory and launches; what the runtime does
/// with indices and slices is written once, on top of those.
class Accelerator : public Device {
public:
  /// Queues `kernel` on at least one warp, and on about `numThreads` threads.
  /// It may get fewer, and must loop over the rest.
  virtual void launch(const EwrtGpuKernel &kernel, int64_t numThreads,
                      std::span<const Word> parameters) = 0;
  /// Queues one of the kernels of `Kernels.mlir`.
  void launchOwn(const char *name, int64_t numThreads,
                 std::initializer_list<Word> parameters) {
    launch({getOwnCode(), name}, numThreads, parameters);
  }
  virtual void fill(void *target, uint8_t byte, size_t bytes) = 0;
  virtual void multiply(const EwrtMatmul &matmul) = 0;

  /// Waits for the element at `address`, and returns it.
  template <typename T>
  T read(const T *address) {
    T value;
    copyToHost(&value, address, sizeof value);
    return value;
  }

  /// What one pass over an array of indices finds.
  struct Survey {
    /// -1 if all are valid.
    int64_t firstInvalid;
    int64_t largest;
    bool isAscending;
  };
  Survey survey(const EwrtIndices &indices);

  void copy(const StridedCopy &copy) final;
  void checkRange(const EwrtIndices &indices) final;
  int64_t findLargest(const EwrtIndices &indices) final {
    return survey(indices).largest;
  }

protected:
  using Device::Device;

  virtual const EwrtGpuCode *getOwnCode() = 0;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_ACCELERATOR_H
