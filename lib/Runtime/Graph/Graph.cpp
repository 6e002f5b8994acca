//===- Graph.cpp - Edges, checked and grouped on demand -------------------===//

#include "Graph.h"

#include "Runtime/Core/Call.h"

#include "Runtime/Core/Status.h"

using namespace edgewise::runtime;

void Graph::copyIndices(Call &call) {
  auto copy = [&](EwrtIndices &indices, std::optional<Scratch<char>> &storage) {
    Device &device = call.use(indices.place);
    size_t bytes = indices.size * indices.elementBytes;
    char *data = storage.emplace(call.getAllocations(), bytes, device).data();
    transfer(device, data, device, indices.data, bytes);
    indices.data = data;
  };
  copy(sources, sourcesCopy);
  copy(destinations, destinationsCopy);
}

void Graph::check(Call &call) {
  if (isChecked || sources.elementBytes == 0)
    return;
  Call::PrepareTimer timer(call, kept);
  locateErrors(getLocation(), [&] {
    Device &device = call.use(sources.place);
    device.checkRange(sources);
    // A graph with only one end has the same array at both.
    if (destinations.data != sources.data ||
        destinations.elementBytes != sources.elementBytes ||
        destinations.bound < sources.bound)
      device.checkRange(destinations);
  });
  isChecked = true;
}

const Grouping &Graph::getGrouping(Call &call) {
  check(call);
  return grouping.get([&] {
    Call::PrepareTimer timer(call, kept);
    return locateErrors(getLocation(), [&] {
      return Grouping(sources, destinations, call.getAllocations());
    });
  });
}

const DeviceGrouping &Graph::getDeviceGrouping(Call &call) {
  check(call);
  return deviceGrouping.get([&] {
    Call::PrepareTimer timer(call, kept);
    return locateErrors(getLocation(), [&] {
      return DeviceGrouping(call.useAccelerator(sources.place), sources,
                            destinations, call.getAllocations(),
                            /*isShared=*/kept);
    });
  });
}

const LocalityOrder *Graph::getLocalityOrder(Call &call) {
  const Grouping &grouped = getGrouping(call);
  if (!kept || ++numOrderRequests == 1)
    return nullptr;
  const std::optional<LocalityOrder> &planned = localityOrder.get([&] {
    Call::PrepareTimer timer(call, kept);
    return LocalityOrder::plan(grouped, sources.bound);
  });
  return planned ? &*planned : nullptr;
}
