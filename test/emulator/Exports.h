//===- Exports.h - The functions that the runtime looks for -----*- C++ -*-===//

#ifndef EDGEWISE_TEST_EMULATOR_EXPORTS_H
#define EDGEWISE_TEST_EMULATOR_EXPORTS_H

#include "Runtime/CUDA/Driver.h"

#include "edgewise/Runtime/Runtime.h"

using namespace edgewise::runtime::cuda;

using CapturedGraph = struct GraphHandle *;

// What a framework would call, and so tests do.
#define EDGEWISE_FRAMEWORK_FUNCTIONS(X)                                        \
  X(cuMemAlloc_v2, Address *, size_t)                                          \
  X(cuMemFree_v2, Address)                                                     \
  X(cuStreamDestroy_v2, Stream)                                                \
  X(cuStreamBeginCapture_v2, Stream, int)                                      \
  X(cuStreamEndCapture, Stream, CapturedGraph *)                               \
  X(cuGraphInstantiateWithFlags, CapturedGraph *, CapturedGraph, uint64_t)     \
  X(cuGraphLaunch, CapturedGraph, Stream)

#define EDGEWISE_FRAMEWORK_CONSTANTS(X)                                        \
  X(kInvalidHandle, CUDA_ERROR_INVALID_HANDLE, 400)                            \
  X(kCaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)           \
  X(kCaptureInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)           \
  X(kCaptureIsolation, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, 905)               \
  X(kGlobalCapture, CU_STREAM_CAPTURE_MODE_GLOBAL, 0)

#define EDGEWISE_DEFINE(name, theirs, value) constexpr int name = value;
EDGEWISE_FRAMEWORK_CONSTANTS(EDGEWISE_DEFINE)
#undef EDGEWISE_DEFINE

/// Returns one of the counts of `docs/cuda.md`, over all devices.
extern "C" EW_API int64_t ewEmulatorGetCount(const char *name);

// The toolkit has declared these already.
#ifndef CUDA_VERSION
#define EDGEWISE_EXPORT(symbol, ...)                                           \
  extern "C" EW_API Result symbol(__VA_ARGS__);
EDGEWISE_DRIVER_FUNCTIONS(EDGEWISE_EXPORT)
EDGEWISE_BLAS_FUNCTIONS(EDGEWISE_EXPORT)
EDGEWISE_FRAMEWORK_FUNCTIONS(EDGEWISE_EXPORT)
#undef EDGEWISE_EXPORT
#endif

#endif // EDGEWISE_TEST_EMULATOR_EXPORTS_H
