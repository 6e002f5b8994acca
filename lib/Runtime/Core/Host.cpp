//===- Host.cpp - The CPU as a device -------------------------------------===//

#include "Device.h"
#include "Memory.h"
#include "Runtime/Graph/Indices.h"
#include "ThreadPool.h"

#include <cpuid.h>
#include <cstring>
#include <unistd.h>

using namespace edgewise;
using namespace edgewise::runtime;

static EwDeviceProperties readProperties() {
  // These three leaves hold the brand string.
  constexpr unsigned kFirstBrandLeaf = 0x80000002;
  unsigned words[3][4] = {};
  for (unsigned leaf = 0; leaf < 3; ++leaf)
    __get_cpuid(kFirstBrandLeaf + leaf, &words[leaf][0], &words[leaf][1],
                &words[leaf][2], &words[leaf][3]);
  std::string brand(reinterpret_cast<const char *>(words), sizeof words);
  brand.erase(0, brand.find_first_not_of(' '));
  brand.erase(brand.find_last_not_of({" \0", 2}) + 1);

  EwDeviceProperties properties = {};
  brand.copy(properties.name, sizeof properties.name - 1);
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
