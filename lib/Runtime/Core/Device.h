//===- Device.h - What the runtime needs from a place -----------*- C++ -*-===//
//
// A kind of device, such as CUDA, is a `Platform` that lists its `Device`s.
// Nothing outside those two knows which kind it has.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_DEVICE_H
#define EDGEWISE_LIB_RUNTIME_CORE_DEVICE_H

#include "Copy.h"
#include "edgewise/Runtime/ABI.h"
#include "edgewise/Runtime/Place.h"

#include <memory>
#include <vector>

namespace edgewise::runtime {

/// One place. It lives as long as the process, and is safe from any thread.
///
/// A device may queue work and return before it is done. It does the work of
/// one thread in order, and has finished with host memory when it returns.
class Device {
public:
  virtual ~Device() = default;

  EwPlace getPlace() const { return place; }
  const EwDeviceProperties &getProperties() const { return properties; }

  /// Returns uninitialised memory that starts a cache line, never null.
  virtual void *allocate(size_t bytes) = 0;
  /// The memory may still be in use by what this thread has queued.
  virtual void deallocate(void *data) noexcept = 0;

  /// Copies within the device.
  virtual void copy(const StridedCopy &copy) = 0;
  /// Copies from `other` to this device, which is an accelerator if either is.
  virtual void copyFrom(void *target, Device &other, const void *source,
                        size_t bytes) = 0;
  virtual void copyToHost(void *target, const void *source, size_t bytes) = 0;

  /// Throws an error that names the first invalid index, if there is one.
  virtual void checkRange(const EwrtIndices &indices) = 0;
  /// Returns the largest index, or -1 if that is larger or there is none.
  virtual int64_t findLargest(const EwrtIndices &indices) = 0;

  /// Waits for what this thread has queued, and throws if any of it failed.
  virtual void synchronize() {}
  /// Like that, unless the caller has given this thread a stream.
  virtual void endCall() {}
  /// Waits for the work of all threads.
  virtual void synchronizeAll() noexcept {}
  /// Implements `ewSetStream`.
  virtual void setStream(std::optional<void *> stream) {}

protected:
  Device(EwPlace place, const EwDeviceProperties &properties)
      : place(place), properties(properties) {
    this->properties.nameLength = std::ssize(std::string_view(properties.name));
  }

private:
  EwPlace place;
  EwDeviceProperties properties;
};

/// The devices of one kind.
struct Platform {
  std::vector<std::unique_ptr<Device>> devices;
  /// If there is no device, why.
  std::string absence;
};

Device &getHost();

/// Looks for the devices of `kind` the first time that it is asked for them.
const Platform &getPlatform(EwPlaceKind kind);

/// Throws, saying what there is, if there is no such place.
Device &getDevice(EwPlace place);

/// Implements `ewGetPlaces`.
EwPlaces getPlaces(std::string_view type, int64_t count);

/// Copies bytes between any two places.
void transfer(Device &to, void *target, Device &from, const void *source,
              size_t bytes);

struct DeviceDeallocator {
  void operator()(void *data) const { device->deallocate(data); }
  Device *device = nullptr;
};

/// Owned memory of a device. Only the host's may be dereferenced.
template <typename T = char>
using DeviceBuffer = std::unique_ptr<T[], DeviceDeallocator>;

template <typename T = char>
DeviceBuffer<T> allocateOn(Device &device, size_t size) {
  return {static_cast<T *>(device.allocate(size * sizeof(T))), {&device}};
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_DEVICE_H
