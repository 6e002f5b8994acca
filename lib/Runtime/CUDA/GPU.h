//===- GPU.h - An NVIDIA GPU, through the driver API ------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_GPU_H
#define EDGEWISE_LIB_RUNTIME_CUDA_GPU_H

#include "Allocator.h"
#include "Runtime/Core/Accelerator.h"

namespace edgewise::runtime::cuda {

/// Works in the device's primary context, which it shares with the frameworks
/// in the process, and leaves the thread's current context as it found it.
class GPU final : public Accelerator {
public:
  GPU(EwPlace place, Ordinal ordinal, const EwDeviceProperties &properties,
      int64_t maxGridSize)
      : Accelerator(place, properties), ordinal(ordinal),
        maxGridSize(maxGridSize) {}

  void *allocate(size_t bytes, Lifetime lifetime) override;
  void deallocate(void *data) noexcept override;
  void acquire(const void *data) override;
  void publish() override;
  std::span<uint64_t> getMailboxes() override;

  void copyFrom(void *target, Device &other, const void *source,
                size_t bytes) override;
  void copyToHost(void *target, const void *source, size_t bytes) override;
  void fill(void *target, uint8_t byte, size_t bytes) override;
  void launch(const EwrtGpuKernel &kernel, int64_t numThreads,
              std::span<int64_t> parameters) override;
  void multiply(const EwrtMatmul &matmul) override;

  void synchronize() override;
  void endCall() override { getSettings().stream ? publish() : synchronize(); }
  bool isCapturing() override;
  void start(bool multiplies) override;

private:
  /// Makes the device's context current while it lives.
  class Scope {
  public:
    explicit Scope(GPU &gpu) : queue(gpu.enter()) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() {
      // Fails only if the stack is empty or the driver has shut down.
      Context popped = nullptr;
      Driver::get().cuCtxPopCurrent_v2(&popped);
    }

    /// Where this thread's work goes.
    Queue queue;
  };

  struct Kernel {
    Function function;
    int64_t blockSize;
  };
  struct LoadedCode {
    Module module;
    std::map<std::string, Kernel, std::less<>> kernels;
  };

  const EwrtGpuCode *getOwnCode() override;
  Context getContext();
  /// Pushes the context, and returns this thread's stream.
  Queue enter();
  void refuseFirstUse(Queue queue);
  Module load(const EwrtGpuCode &code);
  Kernel find(const EwrtGpuKernel &kernel, Queue queue);
  /// The caller holds `blasMutex`.
  Blas getBlas(Queue queue);

  const Driver &driver = Driver::get();
  Ordinal ordinal;
  int64_t maxGridSize;

  /// Guards what follows, all of which is made on first use.
  std::mutex mutex;
  Context context = nullptr;
  Stream ownStream = nullptr;
  std::optional<Allocator> allocator;
  std::span<uint64_t> mailboxes;
  /// By their hashes. They stay loaded, as launches may outlive their callers.
  std::map<std::string, LoadedCode, std::less<>> codes;

  /// All streams share the handle, so that a captured one needs no new one.
  std::mutex blasMutex;
  Blas blasHandle = nullptr;
};

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_GPU_H
