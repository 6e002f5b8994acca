//===- Memory.cpp - The driver's allocations and copies -------------------===//

#include "Context.h"

#include <bit>
#include <cstring>
#include <set>

using namespace edgewise;
using namespace edgewise::emulator;

//===----------------------------------------------------------------------===//
// Allocations
//===----------------------------------------------------------------------===//

/// `EDGEWISE_EMULATE_FAIL=N` fails the Nth allocation since it was set, and the
/// one after, which is the runtime's second try.
static bool mustFail() {
  static int wanted = 0, count = 0;
  const char *text = std::getenv("EDGEWISE_EMULATE_FAIL");
  if (int now = text ? std::atoi(text) : 0; now != wanted) {
    wanted = now;
    count = 0;
  }
  ++count;
  return wanted && (count == wanted || count == wanted + 1);
}

Result cuMemGetInfo_v2(size_t *free, size_t *total) {
  return inContext([&](Device &device) {
    *free = device.getFreeBytes();
    *total = Device::kTotalBytes;
    return kSuccess;
  });
}

/// Before it gives up, the driver takes back what streams have freed.
static Result allocate(Device &device, size_t bytes, Address *address) {
  if (bytes == 0)
    return kInvalidValue;
  if (bytes > device.getFreeBytes())
    device.finishAll();
  ++getCount("allocations");
  *address = std::bit_cast<Address>(mustFail() ? 0 : device.allocate(bytes));
  return *address ? kSuccess : kOutOfMemory;
}

Result cuMemAlloc_v2(Address *address, size_t bytes) {
  return inContext([&](Device &device) {
    Result result = checkNoCapture(device);
    return result ? result : allocate(device, bytes, address);
  });
}

Result cuMemFree_v2(Address address) {
  return inContext([&](Device &device) {
    if (Result result = checkNoCapture(device))
      return result;
    device.finishAll();
    return device.deallocate(std::bit_cast<uint64_t>(address)) ? kSuccess
                                                               : kInvalidValue;
  });
}

Result cuMemHostAlloc(void **data, size_t bytes, unsigned) {
  return inContext([&](Device &device) {
    *data = device.allocatePinned(bytes);
    return checkNoCapture(device);
  });
}

/// A device is also its own pool.
Result cuMemPoolCreate(Pool *pool, const PoolProperties *properties) {
  return inContext([&](Device &device) {
    *pool = reinterpret_cast<Pool>(&device);
    return properties->allocationType == kPinned &&
                   properties->locationType == kOnDevice
               ? checkNoCapture(device)
               : kInvalidValue;
  });
}

Result cuMemPoolSetAttribute(Pool, int attribute, void *value) {
  return inContext([&](Device &device) {
    getCount("pool threshold") = *static_cast<int64_t *>(value);
    return attribute == kReleaseThreshold ? checkNoCapture(device)
                                          : kInvalidValue;
  });
}

/// The allocations that belong to graphs, and that each replay makes again.
static std::set<uint64_t> &getCapturedAllocations() {
  static auto *addresses = new std::set<uint64_t>();
  return *addresses;
}

Result cuMemAllocFromPoolAsync(Address *address, size_t bytes, Pool pool,
                               Stream stream) {
  return onStream(stream, [&](Queue &queue) {
    Device &device = *queue.device;
    if (pool != reinterpret_cast<Pool>(&device))
      return kInvalidValue;
    if (Result result = queue.capture ? kSuccess : checkNoCapture(device))
      return result;
    if (Result result = allocate(device, bytes, address))
      return result;
    auto own = std::bit_cast<uint64_t>(*address);
    if (queue.capture)
      getCapturedAllocations().insert(own);
    device.setAlive(own, false);
    return enqueue(queue, [&device, own] { device.setAlive(own, true); });
  });
}

Result cuMemFreeAsync(Address address, Stream stream) {
  return onStream(stream, [&](Queue &queue) {
    Device &device = *queue.device;
    auto own = std::bit_cast<uint64_t>(address);
    bool isCaptured = getCapturedAllocations().contains(own);
    if (queue.capture && !isCaptured) {
      queue.capture->isValid = false;
      return kInvalidValue;
    }
    if (Result result = queue.capture ? kSuccess : checkNoCapture(device))
      return result;
    ++getCount("releases");
    return enqueue(queue, [&device, own, isCaptured] {
      device.setAlive(own, false);
      if (!isCaptured)
        device.deallocate(own);
    });
  });
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

static char *find(Device &device, const void *address, size_t bytes) {
  return device.find(std::bit_cast<uint64_t>(address), bytes);
}

static Result enqueue(Stream stream, std::function<void(Device &)> work) {
  return onStream(stream, [&](Queue &queue) {
    return enqueue(queue, [&queue, work] { work(*queue.device); });
  });
}

Result cuMemsetD8Async(Address target, unsigned char byte, size_t bytes,
                       Stream stream) {
  return enqueue(stream, [=](Device &device) {
    std::memset(find(device, target, bytes), byte, bytes);
  });
}

Result cuMemcpyHtoDAsync_v2(Address target, const void *source, size_t bytes,
                            Stream stream) {
  return enqueue(stream, [=](Device &device) {
    std::memcpy(find(device, target, bytes), source, bytes);
  });
}

Result cuMemcpyDtoHAsync_v2(void *target, const void *source, size_t bytes,
                            Stream stream) {
  return enqueue(stream, [=](Device &device) {
    getCount("bytes to host") += static_cast<int64_t>(bytes);
    std::memcpy(target, find(device, source, bytes), bytes);
  });
}

Result cuMemcpyDtoDAsync_v2(Address target, const void *source, size_t bytes,
                            Stream stream) {
  return enqueue(stream, [=](Device &device) {
    std::memmove(find(device, target, bytes), find(device, source, bytes),
                 bytes);
  });
}

Result cuMemcpyPeerAsync(Address target, Context to, const void *source,
                         Context from, size_t bytes, Stream stream) {
  return enqueue(stream, [=](Device &) {
    std::memcpy(find(*reinterpret_cast<Device *>(to), target, bytes),
                find(*reinterpret_cast<Device *>(from), source, bytes), bytes);
  });
}
