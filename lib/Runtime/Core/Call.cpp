//===- Call.cpp - One call of a compiled function -------------------------===//

#include "Call.h"

#include "Memory.h"
#include "Runtime/Graph/Graph.h"
#include "edgewise/Runtime/Error.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

/// Kernels on an accelerator read whole vectors, from their arrays' start on.
static bool isMisaligned(const EwTensor &tensor) {
  return tensor.place != kHost &&
         reinterpret_cast<uintptr_t>(tensor.data) % kEwrtDeviceAlignment;
}

EwCallStats Call::run(const EwFunction &function, const EwTensor *arguments,
                      EwTensor *results) {
  // The caller's results are written only on success.
  const EwSignature &signature = function.signature;
  std::vector<EwTensor> returned(signature.numResults);
  for (size_t index = 0; index < returned.size(); ++index) {
    returned[index].dtype = signature.results[index].dtype;
    returned[index].rank = signature.results[index].rank;
    returned[index].place = signature.results[index].place;
  }
  std::vector<EwTensor> aligned;
  if (std::any_of(arguments, arguments + signature.numArguments,
                  isMisaligned)) {
    aligned.assign(arguments, arguments + signature.numArguments);
    for (EwTensor &tensor : aligned)
      if (isMisaligned(tensor))
        copyToTrackedMemory(tensor);
    arguments = aligned.data();
  }
  this->arguments = arguments;
  this->results = returned.data();
  function.entry(this);
  throwIfFailed(status);

  separateResults(returned);
  for (Device *device : accelerators)
    device->endCall();
  for (EwTensor &tensor : returned)
    allocations.detach(tensor.data);
  std::copy(returned.begin(), returned.end(), results);
  size_t peakBytes = allocations.getPeakTemporaryBytes();
  for (const auto &[slot, held] : arrays)
    peakBytes += held.array->bytes;
  counts.prepareNanoseconds = prepareTime.count();
  counts.peakTempBytes = static_cast<int64_t>(peakBytes);
  return counts;
}

void Call::countPart(const EwCallStats &part) {
  counts.numTransfers += part.numTransfers;
  counts.transferredBytes += part.transferredBytes;
  if (counts.gpu == kHost)
    counts.gpu = part.gpu;
}

Device &Call::use(EwPlace place) {
  if (place == kHost)
    return getHost();
  Device &device = getDevice({place.kind, place.index + firstGPU});
  if (std::ranges::find(accelerators, &device) == accelerators.end())
    accelerators.push_back(&device);
  if (counts.gpu == kHost)
    counts.gpu = device.getPlace();
  return device;
}

void Call::copyToTrackedMemory(EwTensor &tensor) {
  Device &device = use(tensor.place);
  size_t bytes = getTensorBytes(tensor);
  void *copy = allocations.allocate(bytes, device);
  transfer(device, copy, device, tensor.data, bytes);
  tensor.data = copy;
}

/// Gives each result a buffer of its own.
void Call::separateResults(std::span<EwTensor> tensors) {
  for (auto tensor = tensors.begin(); tensor != tensors.end(); ++tensor) {
    bool isRepeated =
        std::any_of(tensors.begin(), tensor, [&](const EwTensor &earlier) {
          return earlier.data == tensor->data;
        });
    if (isRepeated || !allocations.owns(tensor->data))
      copyToTrackedMemory(*tensor);
  }
}

Graph *Call::hold(std::shared_ptr<Graph> graph) {
  return graphs.emplace_back(std::move(graph)).get();
}

void Call::release(Graph *graph) {
  // Two places in a function may hold the same graph.
  graphs.erase(std::ranges::find(graphs, graph, &std::shared_ptr<Graph>::get));
}

bool Call::lacksArray(int64_t slot, std::span<const int64_t> key) {
  HeldArray &held = arrays[slot];
  if (!held.array && cache)
    held.array = cache->arrays.find(slot, key);
  if (held.array)
    return false;
  held = {nullptr,
          {key.begin(), key.end()},
          std::chrono::steady_clock::now(),
          prepareTime};
  return true;
}

void Call::storeArray(int64_t slot, Device &device, const char *data,
                      size_t bytes) {
  HeldArray &held = arrays[slot];
  held.array = std::make_shared<CachedArray>(device, bytes);
  transfer(device, held.array->data.get(), device, data, bytes);
  if (!cache)
    return;
  // Other threads, on other streams, may find it from now on.
  device.synchronize();
  held.array = cache->arrays.put(slot, held.key, held.array);
  prepareTime =
      held.preparedBefore + (std::chrono::steady_clock::now() - held.missedAt);
}

std::shared_ptr<CachedArray> Call::findArray(const void *data) const {
  for (const auto &[slot, held] : arrays)
    if (held.array && held.array->data.get() == data)
      return held.array;
  return nullptr;
}

void Call::reportEdge(const char *where, const char *message, int64_t edge) {
  if (edge >= reportedEdge)
    return;
  std::scoped_lock lock(reportMutex);
  if (edge >= reportedEdge)
    return;
  reportedEdge = edge;
  reportedWhere = where;
  reportedMessage = message;
}

void Call::throwIfEdgeReported() const {
  if (reportedMessage)
    throw Error(EW_INVALID_ARGUMENT, reportedWhere, ": ", reportedMessage,
                reportedEdge < 0 ? ""
                                 : concat(" at edge ", reportedEdge.load()));
}
