//===- Graph.cpp - Edges, checked and grouped on demand -------------------===//

#include "Graph.h"

#include "Call.h"

#include "Status.h"

using namespace edgewise::runtime;

void Graph::copyIndices(Call &call) {
  auto copy = [&](EwrtIndices &indices, std::optional<Scratch<char>> &storage) {
    Device &device = call.use(indices.place);
    size_t bytes = indices.size * indices.elementBytes;
    char *data = storage.emplace(call.getLedger(), bytes, device).data();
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
  std::scoped_lock lock(groupingMutex);
  if (!grouping) {
    Call::PrepareTimer timer(call, kept);
    locateErrors(getLocation(), [&] {
      grouping.emplace(sources, destinations, call.getLedger());
    });
  }
  return *grouping;
}

const DeviceGrouping &Graph::getDeviceGrouping(Call &call) {
  check(call);
  std::scoped_lock lock(groupingMutex);
  if (!deviceGrouping) {
    Call::PrepareTimer timer(call, kept);
    locateErrors(getLocation(), [&] {
      deviceGrouping.emplace(call.useAccelerator(sources.place), sources,
                             destinations, call.getLedger(), /*isShared=*/kept);
    });
  }
  return *deviceGrouping;
}

const Tour *Graph::getTour(Call &call) {
  const Grouping &grouped = getGrouping(call);
  std::scoped_lock lock(groupingMutex);
  if (kept && ++numTourRequests == 2) {
    Call::PrepareTimer timer(call, kept);
    tour = Tour::plan(grouped, sources.bound);
  }
  return tour ? &*tour : nullptr;
}
