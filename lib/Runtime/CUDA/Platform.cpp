//===- Platform.cpp - Finding NVIDIA's GPUs -------------------------------===//

#include "Platform.h"
#include "GPU.h"

#include "edgewise/Runtime/Error.h"

#include <atomic>
#include <pthread.h>

using namespace edgewise;
using namespace edgewise::runtime;
using namespace edgewise::runtime::cuda;

constexpr const char *kStartedBeforeFork =
    "CUDA was started before this process was forked; use the start method "
    "spawn, or fork sooner";

static std::atomic<bool> hasTriedToStart = false, hasForked = false;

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

static Platform findDevices() try {
  const Driver &driver = Driver::get();
  hasTriedToStart = true;
  int count = 0;
  if (Result result = driver.cuInit(0); result != kNoDevice) {
    driver.check(result, result == kNotInitialized
                             ? "cuInit, which no child of a process that had "
                               "started CUDA can call,"
                             : "cuInit");
    EDGEWISE_CHECKED(driver, cuDeviceGetCount, &count);
  }
  Platform platform = {{}, "the CUDA driver finds no device"};
  if (const char *visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    platform.absence += concat(", with CUDA_VISIBLE_DEVICES='", visible, "'");
  for (int index = 0; index < std::min(count, kMaxAccelerators); ++index)
    platform.devices.push_back(createDevice(driver, index));
  if (count)
    pthread_atfork(nullptr, nullptr, [] { hasForked = true; });
  return platform;
} catch (const Error &error) {
  return {{}, error.what(), /*hasFailed=*/hasTriedToStart};
}

const Platform &cuda::getPlatform() {
  // Never destroyed: tensors may be freed while the process exits.
  static const auto *found = new Platform(findDevices());
  static const auto *lost =
      new Platform{{}, kStartedBeforeFork, /*hasFailed=*/true};
  return hasForked ? *lost : *found;
}

EwDriverState cuda::getDriverState() try {
  int count = 0;
  if (!hasTriedToStart &&
      Driver::get().cuDeviceGetCount(&count) == kNotInitialized)
    return EW_DRIVER_IDLE;
  const Platform &platform = getPlatform();
  return platform.devices.empty() && !platform.hasFailed ? EW_DRIVER_ABSENT
                                                         : EW_DRIVER_STARTED;
} catch (const Error &) {
  return EW_DRIVER_ABSENT;
}

bool cuda::isForked() { return hasForked; }
