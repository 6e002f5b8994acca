//===- Driver.h - NVIDIA's libraries, loaded on first use -------*- C++ -*-===//
//
// Declares the few functions that the runtime calls, so that it builds without
// a CUDA toolkit. A test holds them against the toolkit's headers.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_DRIVER_H
#define EDGEWISE_LIB_RUNTIME_CUDA_DRIVER_H

#include <cstddef>
#include <cstdint>

namespace edgewise::runtime::cuda {

using Result = int;
using Ordinal = int;
/// A `CUdeviceptr`, which is as wide as a pointer and passed like one.
using Address = void *;
using Context = struct ContextHandle *;
using Stream = struct StreamHandle *;
using Event = struct EventHandle *;
using Pool = struct PoolHandle *;
using Module = struct ModuleHandle *;
using Function = struct FunctionHandle *;
using Blas = struct BlasHandle *;

// Each is X(name, theirs, value), with the name that it has in `cuda.h` or
// `cublas_v2.h`.
#define EDGEWISE_CUDA_CONSTANTS(X)                                             \
  X(kSuccess, CUDA_SUCCESS, 0)                                                 \
  X(kInvalidValue, CUDA_ERROR_INVALID_VALUE, 1)                                \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                 \
  X(kNotInitialized, CUDA_ERROR_NOT_INITIALIZED, 3)                            \
  X(kNoDevice, CUDA_ERROR_NO_DEVICE, 100)                                      \
  X(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT, 201)                          \
  X(kLaunchFailed, CUDA_ERROR_LAUNCH_FAILED, 719)                              \
  X(kMaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)         \
  X(kMaxGridX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                          \
  X(kMaxSharedMemory, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)      \
  X(kWarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                              \
  X(kMultiProcessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)            \
  X(kMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                  \
  X(kMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                  \
  X(kFunctionMaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)           \
  X(kErrorLog, CU_JIT_ERROR_LOG_BUFFER, 5)                                     \
  X(kErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
  X(kNonBlocking, CU_STREAM_NON_BLOCKING, 1)                                   \
  X(kWithoutTiming, CU_EVENT_DISABLE_TIMING, 2)                                \
  X(kNotCapturing, CU_STREAM_CAPTURE_STATUS_NONE, 0)                           \
  X(kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED, 2)                        \
  X(kPinned, CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                 \
  X(kOnDevice, CU_MEM_LOCATION_TYPE_DEVICE, 1)                                 \
  X(kReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                   \
  X(kMappedToDevice, CU_MEMHOSTALLOC_DEVICEMAP, 2)                             \
  X(kBlasOutOfMemory, CUBLAS_STATUS_ALLOC_FAILED, 3)                           \
  X(kBlasInvalidValue, CUBLAS_STATUS_INVALID_VALUE, 7)                         \
  X(kAsStored, CUBLAS_OP_N, 0)                                                 \
  X(kTransposed, CUBLAS_OP_T, 1)                                               \
  X(kF32, CUDA_R_32F, 0)                                                       \
  X(kF64, CUDA_R_64F, 1)                                                       \
  X(kF16, CUDA_R_16F, 2)                                                       \
  X(kBF16, CUDA_R_16BF, 14)                                                    \
  X(kComputeF32, CUBLAS_COMPUTE_32F, 68)                                       \
  X(kComputeF64, CUBLAS_COMPUTE_64F, 70)                                       \
  X(kComputeTF32, CUBLAS_COMPUTE_32F_FAST_TF32, 77)                            \
  X(kDefaultAlgorithm, CUBLAS_GEMM_DEFAULT, -1)

#define EDGEWISE_DEFINE(name, theirs, value) constexpr int name = value;
EDGEWISE_CUDA_CONSTANTS(EDGEWISE_DEFINE)
#undef EDGEWISE_DEFINE

/// `CU_STREAM_PER_THREAD`, which is another stream in each thread.
constexpr uintptr_t kStreamPerThread = 2;

/// A `CUmemPoolProps`.
struct PoolProperties {
  int allocationType;
  int handleTypes;
  int locationType;
  Ordinal ordinal;
  uint64_t rest[9];
};

// Each is X(symbol, parameters...), and returns a `Result`.
// clang-format off
#define EDGEWISE_DRIVER_FUNCTIONS(X)                                           \
  X(cuInit, unsigned)                                                          \
  X(cuGetErrorString, Result, const char **)                                   \
  X(cuDeviceGetCount, int *)                                                   \
  X(cuDeviceGet, Ordinal *, int)                                               \
  X(cuDeviceGetName, char *, int, Ordinal)                                     \
  X(cuDeviceGetAttribute, int *, int, Ordinal)                                 \
  X(cuDeviceTotalMem_v2, size_t *, Ordinal)                                    \
  X(cuDevicePrimaryCtxRetain, Context *, Ordinal)                              \
  X(cuCtxPushCurrent_v2, Context)                                              \
  X(cuCtxPopCurrent_v2, Context *)                                             \
  X(cuCtxSynchronize)                                                          \
  X(cuStreamCreate, Stream *, unsigned)                                        \
  X(cuStreamSynchronize, Stream)                                               \
  X(cuStreamWaitEvent, Stream, Event, unsigned)                                \
  X(cuStreamIsCapturing, Stream, int *)                                        \
  X(cuThreadExchangeStreamCaptureMode, int *)                                  \
  X(cuEventCreate, Event *, unsigned)                                          \
  X(cuEventRecord, Event, Stream)                                              \
  X(cuMemGetInfo_v2, size_t *, size_t *)                                       \
  X(cuMemPoolCreate, Pool *, const PoolProperties *)                           \
  X(cuMemPoolSetAttribute, Pool, int, void *)                                  \
  X(cuMemAllocFromPoolAsync, Address *, size_t, Pool, Stream)                  \
  X(cuMemFreeAsync, Address, Stream)                                           \
  X(cuMemHostAlloc, void **, size_t, unsigned)                                 \
  X(cuMemsetD8Async, Address, unsigned char, size_t, Stream)                   \
  X(cuMemcpyHtoDAsync_v2, Address, const void *, size_t, Stream)               \
  X(cuMemcpyDtoHAsync_v2, void *, const void *, size_t, Stream)                \
  X(cuMemcpyDtoDAsync_v2, Address, const void *, size_t, Stream)               \
  X(cuMemcpyPeerAsync, Address, Context, const void *, Context, size_t,        \
    Stream)                                                                    \
  X(cuModuleLoadDataEx, Module *, const void *, unsigned, int *, void **)      \
  X(cuModuleGetFunction, Function *, Module, const char *)                     \
  X(cuFuncGetAttribute, int *, int, Function)                                  \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned,          \
    unsigned, unsigned, unsigned, Stream, void **, void **)

#define EDGEWISE_BLAS_FUNCTIONS(X)                                             \
  X(cublasCreate_v2, Blas *)                                                   \
  X(cublasSetStream_v2, Blas, Stream)                                          \
  X(cublasSetWorkspace_v2, Blas, void *, size_t)                               \
  X(cublasGemmEx_64, Blas, int, int, int64_t, int64_t, int64_t, const void *,  \
    const void *, int, int64_t, const void *, int, int64_t, const void *,      \
    void *, int, int64_t, int, int)
// clang-format on

#define EDGEWISE_DECLARE(symbol, ...) Result (*symbol)(__VA_ARGS__);

struct Driver {
  /// Throws if there is no driver.
  static const Driver &get();
  /// Throws unless `result`, of the function `name`, is a success.
  void check(Result result, const char *name) const;

  EDGEWISE_DRIVER_FUNCTIONS(EDGEWISE_DECLARE)
};

struct BlasLibrary {
  /// Prefers one that the process has loaded. Throws if there is none.
  static const BlasLibrary &get();
  void check(Result result, const char *name) const;

  EDGEWISE_BLAS_FUNCTIONS(EDGEWISE_DECLARE)
};

#undef EDGEWISE_DECLARE

/// Calls a function of `Driver` or `BlasLibrary`, and throws if it fails.
#define EDGEWISE_CHECKED(library, symbol, ...)                                 \
  (library).check((library).symbol(__VA_ARGS__), #symbol)

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_DRIVER_H
