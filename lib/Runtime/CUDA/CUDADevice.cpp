//===- CUDADevice.cpp - An NVIDIA GPU, through the driver API -------------===//
//
// Works in the device's primary context, which it shares with the frameworks in
// the process, and leaves the thread's current context as it found it.
//
//===----------------------------------------------------------------------===//

#include "Allocator.h"
#include "Platform.h"
#include "Runtime/Core/Accelerator.h"
#include "edgewise/Runtime/Error.h"

#include <functional>

using namespace edgewise;
using namespace edgewise::runtime;
using namespace edgewise::runtime::cuda;

/// The kernels of `Kernels.mlir`.
constexpr EwrtGpuCode kOwnCode = {
#include "Kernels.inc"
    , "runtime"};

/// Small enough that registers seldom limit how many blocks run at once.
constexpr int64_t kPreferredWarpsPerBlock = 8;

/// The streams that this thread's caller has given, by device.
static thread_local std::map<Ordinal, Stream> givenStreams;

namespace {
class GPU final : public Accelerator {
public:
  GPU(EwPlace place, Ordinal ordinal, const EwDeviceProperties &properties,
      int64_t maxGridSize)
      : Accelerator(place, properties), ordinal(ordinal),
        maxGridSize(maxGridSize) {}

  void *allocate(size_t bytes) override;
  void deallocate(void *data) noexcept override { allocator.deallocate(data); }
  void copyFrom(void *target, Device &other, const void *source,
                size_t bytes) override;
  void copyToHost(void *target, const void *source, size_t bytes) override;
  void fill(void *target, uint8_t byte, size_t bytes) override;
  void launch(const EwrtGpuKernel &kernel, int64_t numThreads,
              std::span<int64_t> parameters) override;
  void multiply(const EwrtMatmul &matmul) override;

  void synchronize() override;
  void synchronizeAll() noexcept override;
  void endCall() override {
    if (!givenStreams.contains(ordinal))
      synchronize();
  }
  void setStream(std::optional<void *> stream) override {
    if (stream)
      givenStreams[ordinal] = static_cast<Stream>(*stream);
    else
      givenStreams.erase(ordinal);
  }

private:
  /// Makes the device's context current while it lives.
  class Scope {
  public:
    explicit Scope(GPU &gpu);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() {
      // Fails only if the stack is empty or the driver has shut down.
      Context popped = nullptr;
      Driver::get().cuCtxPopCurrent_v2(&popped);
    }

    Stream stream;
  };

  struct Kernel {
    Function function;
    int64_t blockSize;
  };
  struct LoadedCode {
    Module module;
    std::map<std::string, Kernel, std::less<>> kernels;
  };

  const EwrtGpuCode *getOwnCode() override { return &kOwnCode; }
  Context getContext();
  Module load(const EwrtGpuCode &code);
  Kernel find(const EwrtGpuKernel &kernel);

  const Driver &driver = Driver::get();
  Ordinal ordinal;
  int64_t maxGridSize;
  Allocator allocator;

  /// Guards what follows, all of which is made on first use.
  std::mutex mutex;
  Context context = nullptr;
  Stream ownStream = nullptr;
  /// By their hashes. They stay loaded, as launches may outlive their callers.
  std::map<std::string, LoadedCode, std::less<>> codes;
  /// A handle has one workspace, so streams do not share it.
  std::map<Stream, Blas> blasHandles;
};
} // namespace

//===----------------------------------------------------------------------===//
// Contexts and streams
//===----------------------------------------------------------------------===//

Context GPU::getContext() {
  std::scoped_lock lock(mutex);
  if (!context)
    EDGEWISE_CHECKED(driver, cuDevicePrimaryCtxRetain, &context, ordinal);
  if (!ownStream) {
    EDGEWISE_CHECKED(driver, cuCtxPushCurrent_v2, context);
    Result result = driver.cuStreamCreate(&ownStream, kNonBlocking);
    Context popped = nullptr;
    EDGEWISE_CHECKED(driver, cuCtxPopCurrent_v2, &popped);
    driver.check(result, "cuStreamCreate");
  }
  return context;
}

GPU::Scope::Scope(GPU &gpu) {
  EDGEWISE_CHECKED(gpu.driver, cuCtxPushCurrent_v2, gpu.getContext());
  auto given = givenStreams.find(gpu.ordinal);
  stream = given == givenStreams.end() ? gpu.ownStream : given->second;
}

void GPU::synchronize() {
  Scope scope(*this);
  EDGEWISE_CHECKED(driver, cuStreamSynchronize, scope.stream);
}

void GPU::synchronizeAll() noexcept try {
  Scope scope(*this);
  EDGEWISE_CHECKED(driver, cuCtxSynchronize);
} catch (const std::exception &) {
  // Such an error sticks to the context, so its next use reports it.
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void *GPU::allocate(size_t bytes) {
  Scope scope(*this);
  if (void *data = allocator.allocate(bytes, scope.stream))
    return data;
  size_t free = 0, total = 0;
  EDGEWISE_CHECKED(driver, cuMemGetInfo_v2, &free, &total);
  throw Error(EW_OUT_OF_MEMORY, "cannot allocate ", bytes, " bytes on ",
              formatPlace(getPlace()), ", which has ", free, " free of ",
              total);
}

void GPU::copyFrom(void *target, Device &other, const void *source,
                   size_t bytes) {
  if (&other != this)
    other.synchronize();
  Scope scope(*this);
  if (&other == this)
    return EDGEWISE_CHECKED(driver, cuMemcpyDtoDAsync_v2, target, source, bytes,
                            scope.stream);
  if (other.getPlace() == kHost)
    EDGEWISE_CHECKED(driver, cuMemcpyHtoDAsync_v2, target, source, bytes,
                     scope.stream);
  else
    EDGEWISE_CHECKED(driver, cuMemcpyPeerAsync, target, getContext(), source,
                     static_cast<GPU &>(other).getContext(), bytes,
                     scope.stream);
  // The source is not this stream's, so its owner may reuse it at any time.
  EDGEWISE_CHECKED(driver, cuStreamSynchronize, scope.stream);
}

void GPU::copyToHost(void *target, const void *source, size_t bytes) {
  Scope scope(*this);
  EDGEWISE_CHECKED(driver, cuMemcpyDtoHAsync_v2, target, source, bytes,
                   scope.stream);
  EDGEWISE_CHECKED(driver, cuStreamSynchronize, scope.stream);
}

void GPU::fill(void *target, uint8_t byte, size_t bytes) {
  Scope scope(*this);
  if (bytes)
    EDGEWISE_CHECKED(driver, cuMemsetD8Async, target, byte, bytes,
                     scope.stream);
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

Module GPU::load(const EwrtGpuCode &code) {
  const EwDeviceProperties &properties = getProperties();
  if (properties.major < kEwrtMinMajor)
    throw Error(EW_NO_DEVICE, "cannot run kernels on ", formatPlace(getPlace()),
                ", ", properties.name, ": it has compute capability ",
                properties.major, ".", properties.minor, ", and they need ",
                kEwrtMinMajor, ".0 or more");
  std::array<char, 4096> log = {};
  std::array options = {kErrorLog, kErrorLogBytes};
  // An option's value that is a number stands in place of a pointer.
  std::array<void *, 2> values = {log.data(),
                                  std::bit_cast<void *>(log.size() - 1)};
  Module module = nullptr;
  Result result = driver.cuModuleLoadDataEx(&module, code.ptx, options.size(),
                                            options.data(), values.data());
  driver.check(result, concat("cuModuleLoadDataEx", log[0] ? " (" : "",
                              log.data(), log[0] ? ")" : "")
                           .c_str());
  return module;
}

GPU::Kernel GPU::find(const EwrtGpuKernel &kernel) {
  std::scoped_lock lock(mutex);
  auto code = codes.find(kernel.code->hash);
  if (code == codes.end())
    code = codes.emplace(kernel.code->hash, LoadedCode{load(*kernel.code), {}})
               .first;
  auto &[module, kernels] = code->second;
  if (auto known = kernels.find(kernel.name); known != kernels.end())
    return known->second;

  Function function = nullptr;
  EDGEWISE_CHECKED(driver, cuModuleGetFunction, &function, module, kernel.name);
  // The device's limit, lowered by the kernel's registers.
  int most = 0;
  EDGEWISE_CHECKED(driver, cuFuncGetAttribute, &most, kFunctionMaxThreads,
                   function);
  int64_t warpSize = getProperties().warpSize;
  return kernels[kernel.name] = {
             function,
             std::min(most / warpSize, kPreferredWarpsPerBlock) * warpSize};
}

void GPU::launch(const EwrtGpuKernel &kernel, int64_t numThreads,
                 std::span<int64_t> parameters) {
  Scope scope(*this);
  auto [function, blockSize] = find(kernel);
  int64_t gridSize =
      std::clamp<int64_t>(divideCeil(numThreads, blockSize), 1, maxGridSize);
  std::vector<void *> addresses;
  addresses.reserve(parameters.size());
  for (int64_t &parameter : parameters)
    addresses.push_back(&parameter);
  EDGEWISE_CHECKED(driver, cuLaunchKernel, function, gridSize, 1, 1, blockSize,
                   1, 1, /*sharedMemBytes=*/0, scope.stream, addresses.data(),
                   /*extra=*/nullptr);
}

void GPU::multiply(const EwrtMatmul &matmul) {
  bool isF64 = matmul.dtype == EW_F64;
  if (matmul.rows == 0 || matmul.columns == 0 || matmul.depth == 0)
    return fill(matmul.result, 0,
                matmul.rows * matmul.columns * (isF64 ? 8 : 4));

  Scope scope(*this);
  const BlasLibrary &blas = BlasLibrary::get();
  std::scoped_lock lock(mutex);
  Blas &handle = blasHandles[scope.stream];
  if (!handle) {
    Blas created = nullptr;
    EDGEWISE_CHECKED(blas, cublasCreate_v2, &created);
    EDGEWISE_CHECKED(blas, cublasSetStream_v2, created, scope.stream);
    handle = created;
  }

  int type = isF64                    ? kF64
             : matmul.dtype == EW_F32 ? kF32
             : matmul.dtype == EW_F16 ? kF16
                                      : kBF16;
  // The scalars have the type of the arithmetic.
  std::array<double, 2> doubles = {0, 1};
  std::array<float, 2> floats = {0, 1};
  auto scalar = [&](int value) {
    return isF64 ? static_cast<void *>(&doubles[value]) : &floats[value];
  };
  // cuBLAS is column-major, so it sees each matrix transposed, and the
  // transposed result is the product of the two in the other order.
  EDGEWISE_CHECKED(
      blas, cublasGemmEx_64, handle,
      matmul.isRightTransposed ? kTransposed : kAsStored,
      matmul.isLeftTransposed ? kTransposed : kAsStored, matmul.columns,
      matmul.rows, matmul.depth, scalar(1), matmul.right, type,
      matmul.isRightTransposed ? matmul.depth : matmul.columns, matmul.left,
      type, matmul.isLeftTransposed ? matmul.rows : matmul.depth, scalar(0),
      matmul.result, isF64 ? kF64 : kF32, matmul.columns,
      isF64 ? kComputeF64 : kComputeF32, kDefaultAlgorithm);
}

//===----------------------------------------------------------------------===//
// Finding the devices
//===----------------------------------------------------------------------===//

static std::unique_ptr<Device> createDevice(const Driver &driver, int index) {
  Ordinal ordinal = 0;
  EDGEWISE_CHECKED(driver, cuDeviceGet, &ordinal, index);
  auto get = [&](int attribute) {
    int value = 0;
    EDGEWISE_CHECKED(driver, cuDeviceGetAttribute, &value, attribute, ordinal);
    return value;
  };
  size_t bytes = 0;
  EDGEWISE_CHECKED(driver, cuDeviceTotalMem_v2, &bytes, ordinal);
  EwDeviceProperties properties = {
      get(kMajor),           get(kMinor),    static_cast<int64_t>(bytes),
      get(kMultiProcessors), get(kWarpSize), get(kMaxThreadsPerBlock),
      get(kMaxSharedMemory)};
  EDGEWISE_CHECKED(driver, cuDeviceGetName, properties.name,
                   sizeof properties.name, ordinal);
  return std::make_unique<GPU>(EwPlace{EW_CUDA, index}, ordinal, properties,
                               get(kMaxGridX));
}

Platform cuda::findDevices() try {
  const Driver &driver = Driver::get();
  int count = 0;
  if (Result result = driver.cuInit(0); result != kNoDevice) {
    driver.check(result, "cuInit");
    EDGEWISE_CHECKED(driver, cuDeviceGetCount, &count);
  }
  Platform platform = {{}, "the CUDA driver finds no device"};
  if (const char *visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    platform.absence += concat(", with CUDA_VISIBLE_DEVICES='", visible, "'");
  for (int index = 0; index < count; ++index)
    platform.devices.push_back(createDevice(driver, index));
  return platform;
} catch (const Error &error) {
  return {{}, error.what()};
}
