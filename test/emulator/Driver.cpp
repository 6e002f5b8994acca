//===- Driver.cpp - The CUDA driver's functions, emulated -----------------===//

#include "Device.h"
#include "Exports.h"

#include <bit>
#include <cstring>

using namespace edgewise;
using namespace edgewise::emulator;

using Kernels = std::map<std::string, Kernel>;

constexpr int kMaxDevices = 16;

namespace {
struct Machine {
  std::mutex mutex;
  std::deque<Device> devices;
  std::list<Kernels> modules;
};
} // namespace

/// Never destroyed, as the runtime's devices are not.
static Machine &getMachine() {
  static auto *machine = new Machine();
  return *machine;
}

/// Not a vector, which would be gone while the process exits.
static thread_local std::array<Device *, 8> contexts;
static thread_local size_t numContexts = 0;
static thread_local std::array<char, 256> lastFault;

std::mutex &emulator::getMutex() { return getMachine().mutex; }

Device *emulator::getCurrentDevice() {
  return numContexts ? contexts[numContexts - 1] : nullptr;
}

Queue *emulator::findQueue(void *stream) {
  Device *device = getCurrentDevice();
  auto *queue = stream || !device ? static_cast<Queue *>(stream)
                                  : &device->getDefaultQueue();
  return queue && queue->device == device ? queue : nullptr;
}

static Device *findDevice(Ordinal ordinal) {
  std::deque<Device> &devices = getMachine().devices;
  return ordinal >= 0 && ordinal < std::ssize(devices) ? &devices[ordinal]
                                                       : nullptr;
}

/// Runs `body` on the current device, unless a fault has ruined it.
template <typename Body>
static Result inContext(Body body) {
  std::scoped_lock lock(getMutex());
  Device *device = getCurrentDevice();
  if (!device)
    return kInvalidContext;
  Result result = device->fault.empty() ? body(*device) : kSuccess;
  std::strncpy(lastFault.data(), device->fault.c_str(), lastFault.size() - 1);
  return device->fault.empty() ? result : kLaunchFailed;
}

static Result enqueue(Stream stream, std::function<void(Device &)> work) {
  return inContext([&](Device &device) {
    Queue *queue = findQueue(stream);
    if (!queue)
      return kInvalidValue;
    queue->work.emplace_back(
        [&device, work = std::move(work)] { work(device); });
    return kSuccess;
  });
}

static char *find(Device &device, const void *address, size_t bytes) {
  return device.find(std::bit_cast<uint64_t>(address), bytes);
}

//===----------------------------------------------------------------------===//
// Devices and contexts
//===----------------------------------------------------------------------===//

Result cuInit(unsigned) {
  const char *text = std::getenv("EDGEWISE_EMULATE_CUDA");
  char *end = nullptr;
  long count = std::strtol(text ? text : "0", &end, 10);
  if (*end || count < 0 || count > kMaxDevices) {
    std::snprintf(
        lastFault.data(), lastFault.size(),
        "EDGEWISE_EMULATE_CUDA is '%s', but must be a number from 0 to %d",
        text, kMaxDevices);
    return kLaunchFailed;
  }
  std::scoped_lock lock(getMutex());
  for (auto &devices = getMachine().devices; std::ssize(devices) < count;)
    devices.emplace_back(devices.size());
  return count ? kSuccess : kNoDevice;
}

Result cuGetErrorString(Result result, const char **text) {
  *text = result == kLaunchFailed  ? lastFault.data()
          : result == kOutOfMemory ? "out of memory"
                                   : "invalid argument or context";
  return kSuccess;
}

Result cuDeviceGetCount(int *count) {
  *count = static_cast<int>(getMachine().devices.size());
  return kSuccess;
}

Result cuDeviceGet(Ordinal *ordinal, int index) {
  *ordinal = index;
  return findDevice(index) ? kSuccess : kInvalidValue;
}

Result cuDeviceGetName(char *name, int size, Ordinal ordinal) {
  std::snprintf(name, size, "Edgewise CUDA emulator %d", ordinal);
  return kSuccess;
}

Result cuDeviceGetAttribute(int *value, int attribute, Ordinal ordinal) {
  Device *device = findDevice(ordinal);
  if (!device)
    return kInvalidValue;
  std::map<int, size_t> values = {{kMaxThreadsPerBlock, device->maxBlockSize},
                                  {kMaxGridX, device->maxGridSize},
                                  {kMaxSharedMemory, Device::kSharedBytes},
                                  {kWarpSize, 32},
                                  {kMultiProcessors, 1},
                                  {kMajor, 8},
                                  {kMinor, 0}};
  if (!values.contains(attribute))
    return kInvalidValue;
  *value = static_cast<int>(values[attribute]);
  return kSuccess;
}

Result cuDeviceTotalMem_v2(size_t *bytes, Ordinal) {
  *bytes = Device::kTotalBytes;
  return kSuccess;
}

Result cuDevicePrimaryCtxRetain(Context *context, Ordinal ordinal) {
  *context = reinterpret_cast<Context>(findDevice(ordinal));
  return *context ? kSuccess : kInvalidValue;
}

Result cuCtxPushCurrent_v2(Context context) {
  if (!context || numContexts == contexts.size())
    return kInvalidValue;
  contexts[numContexts++] = reinterpret_cast<Device *>(context);
  return kSuccess;
}

Result cuCtxPopCurrent_v2(Context *context) {
  if (numContexts == 0)
    return kInvalidContext;
  *context = reinterpret_cast<Context>(contexts[--numContexts]);
  return kSuccess;
}

Result cuCtxSynchronize() {
  return inContext([](Device &device) {
    device.finishAll();
    return kSuccess;
  });
}

Result cuStreamCreate(Stream *stream, unsigned) {
  return inContext([&](Device &device) {
    *stream = reinterpret_cast<Stream>(&device.addQueue());
    return kSuccess;
  });
}

Result cuStreamSynchronize(Stream stream) {
  return inContext([&](Device &device) {
    Queue *queue = findQueue(stream);
    if (queue)
      device.finish(*queue);
    return queue ? kSuccess : kInvalidValue;
  });
}

//===----------------------------------------------------------------------===//
// Memory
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

Result cuMemAlloc_v2(Address *address, size_t bytes) {
  return inContext([&](Device &device) {
    if (bytes == 0)
      return kInvalidValue;
    *address = std::bit_cast<Address>(mustFail() ? 0 : device.allocate(bytes));
    return *address ? kSuccess : kOutOfMemory;
  });
}

Result cuMemFree_v2(Address address) {
  return inContext([&](Device &device) {
    return device.deallocate(std::bit_cast<uint64_t>(address)) ? kSuccess
                                                               : kInvalidValue;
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

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

Result cuModuleLoadDataEx(Module *module, const void *image, unsigned, int *,
                          void **) {
  return inContext([&](Device &device) {
    try {
      *module = reinterpret_cast<Module>(&getMachine().modules.emplace_back(
          parse(static_cast<const char *>(image), device)));
    } catch (const std::exception &error) {
      device.fault = error.what();
    }
    return kSuccess;
  });
}

Result cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  return inContext([&](Device &) {
    auto &kernels = *reinterpret_cast<Kernels *>(module);
    if (!kernels.contains(name))
      return kInvalidValue;
    *function = reinterpret_cast<Function>(&kernels[name]);
    return kSuccess;
  });
}

Result cuFuncGetAttribute(int *value, int attribute, Function) {
  return inContext([&](Device &device) {
    *value = static_cast<int>(device.maxBlockSize);
    return attribute == kFunctionMaxThreads ? kSuccess : kInvalidValue;
  });
}

/// Knows only grids of one dimension, in whole warps.
Result cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **parameters, void **extra) {
  Device *current = getCurrentDevice();
  if (!current)
    return kInvalidContext;
  if (gridX < 1 || gridX > current->maxGridSize || blockX < 1 ||
      blockX > current->maxBlockSize || blockX % 32 ||
      gridY * gridZ * blockY * blockZ != 1 || sharedBytes || extra)
    return kInvalidValue;

  const auto &kernel = *reinterpret_cast<const Kernel *>(function);
  std::vector<uint64_t> registers = kernel.registers;
  for (auto [target, bytes] : kernel.parameters)
    std::memcpy(&registers[target], *parameters++, bytes);
  return enqueue(stream, [=, &kernel](Device &device) {
    runGrid(kernel, registers, device, gridX, blockX);
  });
}
