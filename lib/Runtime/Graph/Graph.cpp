//===- Graph.cpp - Edges, checked and grouped on demand -------------------===//

#include "Graph.h"

#include "Indices.h"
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

static bool provesValid(const EwIndexFacts &facts, const EwrtIndices &indices) {
  return indices.size == 0 ||
         (facts.lowest >= 0 && facts.highest < indices.bound);
}

void Graph::checkOnDevice(Call &call) {
  const EwIndexFacts *from = call.findFacts(sources),
                     *to = call.findFacts(destinations);
  if (from && to && provesValid(*from, sources) &&
      provesValid(*to, destinations)) {
    isAscending = to->isAscending;
    return;
  }

  Accelerator &gpu = call.useAccelerator(sources.place);
  EwEdgeSurvey survey = gpu.survey(sources, destinations);
  isAscending = survey.facts[1].isAscending;
  const EwIndexFacts *facts = survey.facts;
  for (EwrtIndices end : {sources, destinations}) {
    if (provesValid(*facts++, end))
      continue;
    // The host says which one is at fault.
    size_t bytes = end.size * end.elementBytes;
    Scratch<char> copy(call.getAllocations(), bytes);
    gpu.copyToHost(copy.data(), end.data, bytes);
    end.data = copy.data();
    checkRange(end);
  }
}

void Graph::check(Call &call) {
  if (isChecked || sources.elementBytes == 0)
    return;
  Call::PrepareTimer timer(call, kept);
  locateErrors(getLocation(), [&] {
    if (sources.place != kHost)
      return checkOnDevice(call);
    checkRange(sources);
    // A graph with only one end has the same array at both.
    if (destinations.data != sources.data ||
        destinations.elementBytes != sources.elementBytes ||
        destinations.bound < sources.bound)
      checkRange(destinations);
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
  const DeviceGrouping &grouped = deviceGrouping.get([&] {
    Call::PrepareTimer timer(call, kept);
    return locateErrors(getLocation(), [&] {
      return DeviceGrouping(call.useAccelerator(sources.place), sources,
                            destinations, isAscending, call.getAllocations());
    });
  });
  grouped.acquire();
  return grouped;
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

const Border *Graph::getBorder(Call &call, int64_t firstOwn, int64_t numOwn) {
  const Grouping &grouped = getGrouping(call);
  const Border &found = border.get([&] {
    Call::PrepareTimer timer(call, kept);
    return Border(grouped, firstOwn, numOwn);
  });
  return found.firstOwn == firstOwn && found.numOwn == numOwn ? &found
                                                              : nullptr;
}
