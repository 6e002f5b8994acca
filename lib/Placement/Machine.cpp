//===- Machine.cpp - The devices that a program may use -------------------===//

#include "edgewise/Placement/Machine.h"

#include "edgewise/Runtime/ABI.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ew;

/// Placement takes time for each pair of devices.
constexpr int64_t kMaxDescribedGPUs = 64;

llvm::Expected<Machine> Machine::parse(StringRef description) {
  Machine machine;
  if (description == "native" || description == "any") {
    machine.kind = description == "any" ? Kind::Any : Kind::Native;
    EwDeviceProperties host;
    if (ewGetDeviceProperties(kHost, &host) == EW_OK)
      machine.numCores = host.multiProcessorCount;
    return machine;
  }
  for (StringRef item : llvm::split(description, ',')) {
    auto [name, value] = item.split('=');
    auto *field = StringSwitch<int64_t *>(name.trim())
                      .Case("cores", &machine.numCores)
                      .Case("gpus", &machine.numGPUs)
                      .Case("sms", &machine.numMultiProcessors)
                      .Case("calls", &machine.numCalls)
                      .Default(nullptr);
    if (!field || value.trim().getAsInteger(10, *field) ||
        *field < (field != &machine.numGPUs) ||
        machine.numGPUs > kMaxDescribedGPUs)
      return llvm::createStringError(
          "cannot read '" + item + "' in the machine '" + description +
          "'; expected native, any, or a list of cores=N, sms=N and calls=N "
          "from 1, and gpus=N from 0 to " +
          Twine(kMaxDescribedGPUs));
  }
  return machine;
}

std::optional<Machine> Machine::assumeGPU() const {
  if (kind != Kind::Native || ewGetDriverState() == EW_DRIVER_ABSENT)
    return std::nullopt;
  Machine assumed = *this;
  assumed.kind = Kind::Described;
  assumed.numGPUs = 1;
  return assumed;
}

SmallVector<Place> Machine::getUsableGPUs(std::string *fault) const {
  SmallVector<Place> gpus;
  EwPlaces found = {EW_CUDA, numGPUs};
  if (kind == Kind::Native && ewGetPlaces("cuda", 0, &found) != EW_OK) {
    if (fault && ewGetDriverState() != EW_DRIVER_ABSENT)
      *fault = ewGetLastError();
    return gpus;
  }
  // The other GPUs of the host belong to the other ranks.
  Place local = kHost;
  bool isRank = false;
  if (kind == Kind::Native && ewGetLocalGPU(&local, &isRank) != EW_OK)
    return gpus;
  for (int32_t index : llvm::seq<int32_t>(static_cast<int32_t>(found.count))) {
    if (isRank && index != local.index)
      continue;
    EwDeviceProperties properties = {};
    if (kind != Kind::Native ||
        (ewGetDeviceProperties({EW_CUDA, index}, &properties) == EW_OK &&
         10 * properties.major + properties.minor >= kEwrtMinCapability))
      gpus.push_back({EW_CUDA, index});
    else if (fault)
      *fault = llvm::formatv("cuda:{0} has compute capability {1}.{2}, and "
                             "kernels need {3}.{4} or more",
                             index, properties.major, properties.minor,
                             kEwrtMinCapability / 10, kEwrtMinCapability % 10);
  }
  return gpus;
}

llvm::Error Machine::start(Place gpu, bool multiplies) const {
  if (kind == Kind::Native && ewStartDevice(gpu, multiplies) != EW_OK)
    return llvm::createStringError("cannot start " + formatPlace(gpu) + ": " +
                                   ewGetLastError());
  return llvm::Error::success();
}

int64_t Machine::getNumMultiProcessors(Place gpu) const {
  EwDeviceProperties properties;
  if (kind == Kind::Native && ewGetDeviceProperties(gpu, &properties) == EW_OK)
    return properties.multiProcessorCount;
  return numMultiProcessors;
}

llvm::Error Machine::check(Place place) const {
  EwDeviceProperties properties;
  if (kind == Kind::Native &&
      ewGetDeviceProperties(place, &properties) != EW_OK)
    return llvm::createStringError(ewGetLastError());
  if (kind == Kind::Described && place != kHost && place.index >= numGPUs)
    return llvm::createStringError("cannot use " + formatPlace(place) +
                                   ": on the machine described, " +
                                   edgewise::describeGPUs(numGPUs));
  return llvm::Error::success();
}

static llvm::Expected<std::optional<Place>> parseDevice(StringRef device) {
  std::optional<Place> place = edgewise::parsePlace(device);
  if (edgewise::parsePlaceKind(device) == EW_CUDA) {
    bool isRank = false;
    std::ignore = ewGetLocalGPU(&place.emplace(Place{EW_CUDA, 0}), &isRank);
  }
  if (place || device.equals_insensitive("auto"))
    return place;
  return llvm::createStringError(
      "unknown device '" + device +
      "'; expected auto, cpu, or cuda:N or gpu:N with N from 0");
}

llvm::Expected<DeviceChoice> DeviceChoice::parse(StringRef machine,
                                                 StringRef device) {
  DeviceChoice choice;
  if (llvm::Error error = Machine::parse(machine).moveInto(choice.machine))
    return error;
  if (llvm::Error error = parseDevice(device).moveInto(choice.device))
    return error;
  if (llvm::Error error = choice.machine.check(choice.device.value_or(kHost)))
    return error;
  return choice;
}
