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

/// Whether memory is freed by the call that allocates it. A CUDA graph that
/// captures the call owns all that is.
enum class Lifetime { WithinCall, BeyondCall };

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
  virtual void *allocate(size_t bytes, Lifetime lifetime) = 0;
  /// The memory may still be in use by what this thread has queued, and by the
  /// ended calls that have `acquire`d it.
  virtual void deallocate(void *data) noexcept = 0;

  /// Lets this thread's work use `data`, if that lies in memory that another
  /// stream has allocated, and has published since it was written.
  virtual void acquire(const void *data) {}
  /// Lets other streams follow what this thread has queued so far.
  virtual void publish() {}

  /// Copies within the device.
  virtual void copy(const StridedCopy &copy) = 0;
  /// Copies from `other` to this device, which is an accelerator if either is.
  virtual void copyFrom(void *target, Device &other, const void *source,
                        size_t bytes) = 0;
  virtual void copyToHost(void *target, const void *source, size_t bytes) = 0;

  /// Returns the largest index, or -1 if that is larger or there is none.
  virtual int64_t findLargest(const EwrtIndices &indices) = 0;

  /// Waits for what this thread has queued, and throws if any of it failed.
  virtual void synchronize() {}
  /// Like that or, if the caller has given this thread a stream, `publish`.
  virtual void endCall() {}

  /// Returns whether this thread's work is being recorded to run later.
  virtual bool isCapturing() { return false; }
  /// If it is, throws an error that says that a call `does` what cannot be.
  void refuseCapture(const char *does);

  /// Implements `ewStartDevice`.
  virtual void start(bool multiplies) {}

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
  /// Whether that is a failure, rather than a machine without such devices.
  bool hasFailed = false;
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
DeviceBuffer<T> allocateOn(Device &device, size_t size,
                           Lifetime lifetime = Lifetime::WithinCall) {
  return {static_cast<T *>(device.allocate(size * sizeof(T), lifetime)),
          {&device}};
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_DEVICE_H
