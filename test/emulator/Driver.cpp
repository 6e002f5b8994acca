//===- Driver.cpp - The driver's devices, contexts and kernels ------------===//

#include "Context.h"

#include <atomic>
#include <cstring>
#include <unistd.h>

using namespace edgewise;
using namespace edgewise::emulator;

using Kernels = std::map<std::string, Kernel>;

constexpr int kMaxDevices = 16;

namespace {
struct Machine {
  std::mutex mutex;
  std::deque<Device> devices;
  std::list<Kernels> modules;
  std::map<std::string, int64_t> counts;
  /// The process that has called `cuInit`. Its children cannot.
  std::atomic<pid_t> process = 0;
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

static bool isStarted() { return getMachine().process == getpid(); }

static Device *getCurrentDevice() {
  return numContexts ? contexts[numContexts - 1] : nullptr;
}

static Device *findDevice(Ordinal ordinal) {
  std::deque<Device> &devices = getMachine().devices;
  return ordinal >= 0 && ordinal < std::ssize(devices) ? &devices[ordinal]
                                                       : nullptr;
}

Result emulator::inContext(const std::function<Result(Device &)> &body) {
  if (!isStarted())
    return kNotInitialized;
  std::scoped_lock lock(getMachine().mutex);
  Device *device = getCurrentDevice();
  if (!device)
    return kInvalidContext;
  Result result = device->fault.empty() ? body(*device) : kSuccess;
  std::strncpy(lastFault.data(), device->fault.c_str(), lastFault.size() - 1);
  return device->fault.empty() ? result : kLaunchFailed;
}

int64_t &emulator::getCount(const std::string &name) {
  return getMachine().counts[name];
}

int64_t ewEmulatorGetCount(const char *name) {
  std::scoped_lock lock(getMachine().mutex);
  return getCount(name);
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
  if (pid_t none = 0;
      !getMachine().process.compare_exchange_strong(none, getpid()) &&
      !isStarted())
    return kNotInitialized;
  std::scoped_lock lock(getMachine().mutex);
  ++getCount("starts");
  for (auto &devices = getMachine().devices; std::ssize(devices) < count;)
    devices.emplace_back(devices.size());
  return count ? kSuccess : kNoDevice;
}

Result cuGetErrorString(Result result, const char **text) {
  *text = result == kLaunchFailed         ? lastFault.data()
          : result == kOutOfMemory        ? "out of memory"
          : result == kNotInitialized     ? "initialization error"
          : result >= kCaptureUnsupported ? "not allowed during a capture"
                                          : "invalid argument or context";
  return kSuccess;
}

Result cuDeviceGetCount(int *count) {
  if (!isStarted())
    return kNotInitialized;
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
  auto read = [](const char *name, int otherwise) {
    const char *text = std::getenv(name);
    return text ? std::atoi(text) : otherwise;
  };
  int capability = read("EDGEWISE_EMULATE_CAPABILITY", 80);
  std::map<int, size_t> values = {
      {kMaxThreadsPerBlock, device->maxBlockSize},
      {kMaxGridX, device->maxGridSize},
      {kMaxSharedMemory, Device::kSharedBytes},
      {kWarpSize, 32},
      {kMultiProcessors, read("EDGEWISE_EMULATE_SMS", 1)},
      {kMajor, capability / 10},
      {kMinor, capability % 10}};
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

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

Result cuModuleLoadDataEx(Module *module, const void *image, unsigned, int *,
                          void **) {
  return inContext([&](Device &device) {
    if (Result result = checkNoCapture(device))
      return result;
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
  const auto &kernel = *reinterpret_cast<const Kernel *>(function);
  return onStream(stream, [&](Queue &queue) {
    Device &device = *queue.device;
    if (gridX < 1 || gridX > device.maxGridSize || blockX < 1 ||
        blockX > std::min(device.maxBlockSize, kernel.maxBlockSize) ||
        blockX % 32 || gridY * gridZ * blockY * blockZ != 1 || sharedBytes ||
        extra)
      return kInvalidValue;

    std::vector<uint64_t> registers = kernel.registers;
    for (auto [target, bytes] : kernel.parameters)
      std::memcpy(&registers[target], *parameters++, bytes);
    ++getCount("launches");
    return enqueue(queue, [=, &kernel, &device] {
      runGrid(kernel, registers, device, gridX, blockX);
    });
  });
}
