//===- Accelerator.h - What all GPUs share ----------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_ACCELERATOR_H
#define EDGEWISE_LIB_RUNTIME_CORE_ACCELERATOR_H

#include "Device.h"
#include "Memory.h"

#include <array>
#include <bit>

namespace edgewise::runtime {

/// Appends the words of integers, addresses and structs of those.
template <typename... Fields>
void appendWords(std::vector<int64_t> &words, const Fields &...fields) {
  auto append = [&]<typename T>(const T &field) {
    if constexpr (std::is_integral_v<T>)
      words.push_back(static_cast<int64_t>(field));
    else
      for (int64_t word :
           std::bit_cast<std::array<int64_t, sizeof(T) / sizeof(int64_t)>>(
               field))
        words.push_back(word);
  };
  (append(fields), ...);
}

inline EwrtGpuIndices getWords(const EwrtIndices &indices) {
  int64_t stride = indices.elementBytes / 4;
  return {{indices.data, indices.size * stride}, stride};
}

/// A GPU. An implementation supplies memory and launches; what the runtime does
/// with indices and slices is written once, on top of those.
class Accelerator : public Device {
public:
  /// Queues `kernel` on at least one warp, and on about `numThreads` threads.
  /// It may get fewer, and must loop over the rest.
  virtual void launch(const EwrtGpuKernel &kernel, int64_t numThreads,
                      std::span<int64_t> parameters) = 0;
  /// Queues one of the kernels of `Kernels.mlir`.
  template <typename... Fields>
  void launchOwn(const char *name, int64_t numThreads,
                 const Fields &...parameters) {
    std::vector<int64_t> words;
    appendWords(words, parameters...);
    launch({getOwnCode(), name}, numThreads, words);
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

#endif // EDGEWISE_LIB_RUNTIME_CORE_ACCELERATOR_H
