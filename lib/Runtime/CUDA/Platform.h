//===- Platform.h - NVIDIA's GPUs -------------------------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_PLATFORM_H
#define EDGEWISE_LIB_RUNTIME_CUDA_PLATFORM_H

#include "Runtime/Core/Device.h"

namespace edgewise::runtime::cuda {

/// Loads the driver, and reads the properties of each visible device.
Platform findDevices();

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_PLATFORM_H
