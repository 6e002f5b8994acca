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

/// A kernel's arrays are aligned, so one that may start anywhere is passed as
/// the aligned array that it lies in.
struct Window {
  Window(const void *data, int64_t size, int64_t elementBytes)
      : offset(std::bit_cast<int64_t>(data) % kEwrtDeviceAlignment /
               elementBytes) {
    array = {static_cast<const char *>(data) - offset * elementBytes,
             offset + size};
  }

  EwrtSpan<const void> array = {};
  int64_t offset;
};

/// What the C API has been told about one thread's work on one GPU.
struct CallerSettings {
  std::optional<void *> stream;
  std::optional<EwAllocator> allocator;
  bool allowsTF32 = false;
};

constexpr int32_t kMaxAccelerators = 64;

/// A GPU. An implementation supplies memory and launches; what the runtime does
/// with indices and slices is written once, on top of those.
class Accelerator : public Device {
public:
  /// Returns this thread's.
  CallerSettings &getSettings();

  /// Queues `kernel` on at least one warp, and on about `numThreads` threads.
  /// It may get fewer, and must loop over the rest.
  virtual void launch(const EwrtGpuKernel &kernel, int64_t numThreads,
                      std::span<int64_t> parameters) = 0;
  /// Queues one of the kernels of the folder `Kernels`.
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

  /// Returns words of the host's memory, at first 0, that kernels can write.
  virtual std::span<uint64_t> getMailboxes() = 0;

  /// Waits for a survey of two ends of one length. Unless `copies` are empty,
  /// they get the low words of the indices.
  EwEdgeSurvey survey(const EwrtIndices &sources,
                      const EwrtIndices &destinations,
                      std::array<EwrtSpan<uint32_t>, 2> copies = {});

  void copy(const StridedCopy &copy) final;
  int64_t findLargest(const EwrtIndices &indices) final {
    return std::max<int64_t>(survey(indices, indices).facts[0].highest, -1);
  }

protected:
  using Device::Device;

  virtual const EwrtGpuCode *getOwnCode() = 0;
};

/// Throws if there is no such place, or if it is the host.
Accelerator &getAccelerator(EwPlace place);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_ACCELERATOR_H
