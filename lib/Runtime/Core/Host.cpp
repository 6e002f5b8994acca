//===- Host.cpp - The CPU as a device -------------------------------------===//

#include "Device.h"
#include "Memory.h"
#include "Runtime/Graph/Indices.h"
#include "ThreadPool.h"

#include "edgewise/Runtime/Architecture.h"

#include <cstring>
#include <unistd.h>

using namespace edgewise;
using namespace edgewise::runtime;

static EwDeviceProperties readProperties() {
  EwDeviceProperties properties = {};
  getHostName().copy(properties.name, sizeof properties.name - 1);
  properties.totalMemory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  properties.multiProcessorCount = getNumCores();
  properties.warpSize = 1;
  properties.maxThreadsPerBlock = 1;
  return properties;
}

namespace {
class Host final : public Device {
public:
  Host() : Device(kHost, readProperties()) {}

  void *allocate(size_t bytes, Lifetime) override {
    return runtime::allocate(bytes);
  }
  void deallocate(void *data) noexcept override { runtime::deallocate(data); }

  void copy(const StridedCopy &copy) override { copyStrided(copy); }
  void copyFrom(void *target, Device &other, const void *source,
                size_t bytes) override {
    other.copyToHost(target, source, bytes);
  }
  void copyToHost(void *target, const void *source, size_t bytes) override {
    std::memcpy(target, source, bytes);
  }

  int64_t findLargest(const EwrtIndices &indices) override {
    return runtime::findLargest(indices);
  }
};
} // namespace

Device &runtime::getHost() {
  static auto *host = new Host();
  return *host;
}
