//===- Platform.h - NVIDIA's GPUs -------------------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_PLATFORM_H
#define EDGEWISE_LIB_RUNTIME_CUDA_PLATFORM_H

#include "Runtime/Core/Device.h"

namespace edgewise::runtime::cuda {

/// Starts the driver, and reads the properties of each visible device, once.
const Platform &getPlatform();

/// Implements `ewGetDriverState`.
EwDriverState getDriverState();

/// Returns whether this process was forked from one that had found its GPUs.
/// It then has none, and must leave what it has inherited alone.
bool isForked();

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_PLATFORM_H
