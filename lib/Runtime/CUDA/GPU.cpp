//===- GPU.cpp - An NVIDIA GPU, through the driver API --------------------===//

#include "GPU.h"
#include "Platform.h"

#include "edgewise/Runtime/Error.h"

using namespace edgewise;
using namespace edgewise::runtime;
using namespace edgewise::runtime::cuda;

/// The kernels of the folder `Kernels`.
constexpr EwrtGpuCode kOwnCode = {
#include "Kernels.inc"
    , "runtime"};

constexpr size_t kNumMailboxes = 1024;
/// What cuBLAS takes by default on most GPUs. It shows in the bits of products.
constexpr size_t kWorkspaceBytes = 4 << 20;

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
    allocator.emplace(ordinal, Queue(ownStream));
  }
  return context;
}

Queue GPU::enter() {
  EDGEWISE_CHECKED(driver, cuCtxPushCurrent_v2, getContext());
  return Queue(static_cast<Stream>(getSettings().stream.value_or(ownStream)));
}

void GPU::synchronize() {
  refuseCapture("waits for the GPU, as it does to move a value to another "
                "place or to test a condition");
  Scope scope(*this);
  EDGEWISE_CHECKED(driver, cuStreamSynchronize, scope.queue.stream);
}

bool GPU::isCapturing() {
  return getSettings().stream && Scope(*this).queue.isCapturing();
}

void GPU::refuseFirstUse(Queue queue) {
  if (queue.isCapturing())
    throw Error(EW_INVALID_ARGUMENT,
                "a CUDA graph cannot capture a call that loads its code; call "
                "once before capturing");
}

void GPU::start(bool multiplies) {
  Scope scope(*this);
  find({getOwnCode(), "survey"}, scope.queue);
  allocateOn(*this, 1);
  std::scoped_lock lock(blasMutex);
  if (multiplies)
    getBlas(scope.queue);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void *GPU::allocate(size_t bytes, Lifetime lifetime) {
  Scope scope(*this);
  if (void *data = allocator->allocate(bytes, lifetime, scope.queue,
                                       getSettings().allocator))
    return data;
  size_t free = 0, total = 0;
  EDGEWISE_CHECKED(driver, cuMemGetInfo_v2, &free, &total);
  throw Error(EW_OUT_OF_MEMORY, "cannot allocate ", bytes, " bytes on ",
              formatPlace(getPlace()), ", which has ", free, " free of ",
              total);
}

void GPU::deallocate(void *data) noexcept try {
  if (!isForked())
    allocator->deallocate(data, Scope(*this).queue);
} catch (const std::exception &) {
  // Such an error sticks to the context, so its next use reports it.
}

void GPU::acquire(const void *data) {
  Scope scope(*this);
  allocator->acquire(data, scope.queue);
}

void GPU::publish() {
  Scope scope(*this);
  allocator->publish(scope.queue);
}

std::span<uint64_t> GPU::getMailboxes() {
  Scope scope(*this);
  std::scoped_lock lock(mutex);
  if (mailboxes.empty()) {
    void *data = nullptr;
    EDGEWISE_CHECKED(driver, cuMemHostAlloc, &data,
                     kNumMailboxes * sizeof(uint64_t), kMappedToDevice);
    mailboxes = {static_cast<uint64_t *>(data), kNumMailboxes};
    std::ranges::fill(mailboxes, 0);
  }
  return mailboxes;
}

void GPU::copyFrom(void *target, Device &other, const void *source,
                   size_t bytes) {
  Scope scope(*this);
  Stream stream = scope.queue.stream;
  if (&other == this)
    return EDGEWISE_CHECKED(driver, cuMemcpyDtoDAsync_v2, target, source, bytes,
                            stream);
  refuseCapture("takes a tensor from another place");
  other.synchronize();
  if (other.getPlace() == kHost)
    EDGEWISE_CHECKED(driver, cuMemcpyHtoDAsync_v2, target, source, bytes,
                     stream);
  else
    EDGEWISE_CHECKED(driver, cuMemcpyPeerAsync, target, getContext(), source,
                     static_cast<GPU &>(other).getContext(), bytes, stream);
  // The source is not this stream's, so its owner may reuse it at any time.
  synchronize();
}

void GPU::copyToHost(void *target, const void *source, size_t bytes) {
  refuseCapture("brings a value to the host, as it does for a result there or "
                "to test a condition");
  Scope scope(*this);
  EDGEWISE_CHECKED(driver, cuMemcpyDtoHAsync_v2, target, source, bytes,
                   scope.queue.stream);
  synchronize();
}

void GPU::fill(void *target, uint8_t byte, size_t bytes) {
  Scope scope(*this);
  if (bytes)
    EDGEWISE_CHECKED(driver, cuMemsetD8Async, target, byte, bytes,
                     scope.queue.stream);
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

const EwrtGpuCode *GPU::getOwnCode() { return &kOwnCode; }

Module GPU::load(const EwrtGpuCode &code) {
  const EwDeviceProperties &properties = getProperties();
  if (10 * properties.major + properties.minor < kEwrtMinCapability)
    throw Error(EW_NO_DEVICE, "cannot run kernels on ", formatPlace(getPlace()),
                ", ", properties.name, ": it has compute capability ",
                properties.major, ".", properties.minor, ", and they need ",
                kEwrtMinCapability / 10, ".", kEwrtMinCapability % 10,
                " or more");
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

GPU::Kernel GPU::find(const EwrtGpuKernel &kernel, Queue queue) {
  std::scoped_lock lock(mutex);
  auto code = codes.find(kernel.code->hash);
  if (code == codes.end()) {
    refuseFirstUse(queue);
    code = codes.emplace(kernel.code->hash, LoadedCode{load(*kernel.code), {}})
               .first;
  }
  auto &[module, kernels] = code->second;
  if (auto known = kernels.find(kernel.name); known != kernels.end())
    return known->second;

  Function function = nullptr;
  EDGEWISE_CHECKED(driver, cuModuleGetFunction, &function, module, kernel.name);
  // The device's limit, lowered by the kernel's registers.
  int most = 0;
  EDGEWISE_CHECKED(driver, cuFuncGetAttribute, &most, kFunctionMaxThreads,
                   function);
  return kernels[kernel.name] = {
             function,
             std::min(most / kEwrtWarpSize * kEwrtWarpSize, kEwrtMaxBlockSize)};
}

void GPU::launch(const EwrtGpuKernel &kernel, int64_t numThreads,
                 std::span<int64_t> parameters) {
  Scope scope(*this);
  auto [function, blockSize] = find(kernel, scope.queue);
  int64_t gridSize =
      std::clamp<int64_t>(divideCeil(numThreads, blockSize), 1, maxGridSize);
  std::vector<void *> addresses;
  addresses.reserve(parameters.size());
  for (int64_t &parameter : parameters)
    addresses.push_back(&parameter);
  EDGEWISE_CHECKED(driver, cuLaunchKernel, function, gridSize, 1, 1, blockSize,
                   1, 1, /*sharedMemBytes=*/0, scope.queue.stream,
                   addresses.data(),
                   /*extra=*/nullptr);
}

//===----------------------------------------------------------------------===//
// Matmuls
//===----------------------------------------------------------------------===//

Blas GPU::getBlas(Queue queue) {
  if (!blasHandle) {
    refuseFirstUse(queue);
    Blas created = nullptr;
    EDGEWISE_CHECKED(BlasLibrary::get(), cublasCreate_v2, &created);
    blasHandle = created;
  }
  return blasHandle;
}

void GPU::multiply(const EwrtMatmul &matmul) {
  bool isF64 = matmul.dtype == EW_F64;
  if (matmul.rows == 0 || matmul.columns == 0 || matmul.depth == 0)
    return fill(matmul.result, 0,
                matmul.rows * matmul.columns * (isF64 ? 8 : 4));

  Scope scope(*this);
  const BlasLibrary &blas = BlasLibrary::get();
  DeviceBuffer<> workspace = allocateOn(*this, kWorkspaceBytes);
  std::scoped_lock lock(blasMutex);
  Blas handle = getBlas(scope.queue);
  EDGEWISE_CHECKED(blas, cublasSetStream_v2, handle, scope.queue.stream);
  EDGEWISE_CHECKED(blas, cublasSetWorkspace_v2, handle, workspace.get(),
                   kWorkspaceBytes);

  int type = isF64                    ? kF64
             : matmul.dtype == EW_F32 ? kF32
             : matmul.dtype == EW_F16 ? kF16
                                      : kBF16;
  int arithmetic = isF64                                      ? kComputeF64
                   : type == kF32 && getSettings().allowsTF32 ? kComputeTF32
                                                              : kComputeF32;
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
      matmul.result, isF64 ? kF64 : kF32, matmul.columns, arithmetic,
      kDefaultAlgorithm);
}
