//===- Device.cpp - Finding devices ---------------------------------------===//

#include "Device.h"

#include "Runtime/CUDA/Platform.h"
#include "edgewise/Runtime/Error.h"

using namespace edgewise;
using namespace edgewise::runtime;

void Device::refuseCapture(const char *does) {
  if (isCapturing())
    throw Error(EW_INVALID_ARGUMENT, "a CUDA graph cannot capture a call that ",
                does);
}

const Platform &runtime::getPlatform(EwPlaceKind kind) {
  if (kind == EW_CUDA)
    return cuda::getPlatform();
  throw Error(EW_INVALID_ARGUMENT, kind, " is not a kind of accelerator");
}

static std::string describe(const Platform &platform) {
  return describeGPUs(std::ssize(platform.devices)) +
         (platform.devices.empty() ? ": " + platform.absence : "");
}

Device &runtime::getDevice(EwPlace place) {
  if (place.kind == EW_CPU) {
    if (place.index != 0)
      throw Error(EW_NO_DEVICE, "cannot use ", formatPlace(place),
                  ": there is 1 CPU, whose id is 0");
    return getHost();
  }
  const Platform &platform = getPlatform(place.kind);
  if (place.index < 0 || place.index >= std::ssize(platform.devices))
    throw Error(EW_NO_DEVICE, "cannot use ", formatPlace(place), ": ",
                describe(platform));
  return *platform.devices[place.index];
}

EwPlaces runtime::getPlaces(std::string_view type, int64_t count) {
  std::optional<EwPlaceKind> kind = parsePlaceKind(type);
  if (equalsIgnoringCase(type, "auto"))
    kind = getPlatform(EW_CUDA).devices.empty() ? EW_CPU : EW_CUDA;
  if (!kind)
    throw Error(EW_INVALID_ARGUMENT, "'", type,
                "' is not a type of place; expected cpu, cuda, gpu or auto");
  if (count < 0)
    throw Error(EW_INVALID_ARGUMENT, "cannot get ", count,
                " places; the count must be positive, or 0 for all");
  if (*kind == EW_CPU)
    return {EW_CPU,
            count ? count : getHost().getProperties().multiProcessorCount};

  const Platform &platform = getPlatform(*kind);
  int64_t available = std::ssize(platform.devices);
  if (available == 0 || count > available)
    throw Error(EW_NO_DEVICE, "cannot get ", count ? concat(count) : "any",
                " of the places of type ", type, ": ", describe(platform));
  return {*kind, count ? count : available};
}

void runtime::transfer(Device &to, void *target, Device &from,
                       const void *source, size_t bytes) {
  if (bytes == 0)
    return;
  from.acquire(source);
  to.acquire(target);
  if (to.getPlace() == kHost)
    from.copyToHost(target, source, bytes);
  else
    to.copyFrom(target, from, source, bytes);
}
