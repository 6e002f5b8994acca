//===- Call.cpp - One call of a compiled function -------------------------===//

#include "Call.h"

#include "Memory.h"
#include "Runtime/Graph/Graph.h"
#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/Shapes.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

/// Kernels on an accelerator read whole vectors, from their arrays' start on.
static bool isMisaligned(const EwTensor &tensor) {
  return tensor.place != kHost &&
         reinterpret_cast<uintptr_t>(tensor.data) % kEwrtDeviceAlignment;
}

std::vector<EwTensor> Call::execute(const EwFunction &function,
                                    const EwTensor *arguments) {
  const EwSignature &signature = function.signature;
  std::vector<EwTensor> returned(signature.numResults);
  for (size_t index = 0; index < returned.size(); ++index) {
    returned[index].dtype = signature.results[index].dtype;
    returned[index].rank = signature.results[index].rank;
    returned[index].place = signature.results[index].place;
  }
  std::span given(arguments, signature.numArguments);
  for (std::span tensors : {given, targets})
    for (const EwTensor &tensor : tensors)
      if (tensor.place != kHost && tensor.data)
        use(tensor.place).acquire(tensor.data);

  std::vector<EwTensor> aligned;
  if (std::ranges::any_of(given, isMisaligned)) {
    aligned.assign(given.begin(), given.end());
    for (EwTensor &tensor : aligned)
      if (isMisaligned(tensor))
        copyToTrackedMemory(tensor, Lifetime::WithinCall);
    arguments = aligned.data();
  }
  this->arguments = arguments;
  this->results = returned.data();
  function.entry(this);
  throwIfFailed(status);
  return returned;
}

template <typename Body>
void Call::runAndEnd(Body body) {
  try {
    body();
  } catch (...) {
    // Work that has been queued may still read the arguments.
    for (Device *device : accelerators)
      catchErrors([&] { device->endCall(); });
    throw;
  }
  pinIfCaptured();
  for (Device *device : accelerators)
    device->endCall();
}

void Call::pinIfCaptured() {
  if (!cache || std::ranges::none_of(accelerators, &Device::isCapturing))
    return;
  for (const std::shared_ptr<Graph> &graph : graphs)
    if (graph->isKept())
      cache->pin(graph);
  for (const auto &[slot, held] : arrays)
    cache->pin(held.array);
}

EwCallStats Call::run(const EwFunction &function, const EwTensor *arguments,
                      EwTensor *results) {
  // The caller's results are written only on success.
  std::vector<EwTensor> returned;
  runAndEnd([&] {
    returned = execute(function, arguments);
    separateResults(returned);
  });
  for (EwTensor &tensor : returned)
    allocations.detach(tensor.data);
  std::ranges::copy(returned, results);
  return getStats();
}

EwCallStats Call::runInto(const EwFunction &function, const EwTensor *arguments,
                          std::span<const EwTensor> targets) {
  this->targets = targets;
  runAndEnd([&] {
    std::vector<EwTensor> returned = execute(function, arguments);
    for (size_t index = 0; index < returned.size(); ++index) {
      const EwTensor &result = returned[index], &target = targets[index];
      if (!std::ranges::equal(getShape(result), getShape(target)))
        throw Error(EW_INVALID_ARGUMENT, "result ", index, " of @",
                    function.signature.name, " has the shape ",
                    formatShape(getShape(result)), ", but its buffer has ",
                    formatShape(getShape(target)));
      if (Device &device = use(target.place); result.data != target.data)
        transfer(device, target.data, device, result.data,
                 getTensorBytes(result));
    }
  });
  return getStats();
}

void *Call::allocateResult(size_t position, size_t bytes, Device &device) {
  if (targets.empty())
    return allocations.allocate(bytes, device, Lifetime::BeyondCall);
  // Kernels on the CPU count on results that start a cache line.
  const EwTensor &target = targets[position];
  uintptr_t alignment =
      target.place == kHost ? kCacheLineBytes : kEwrtDeviceAlignment;
  if (bytes && bytes == getTensorBytes(target) &&
      reinterpret_cast<uintptr_t>(target.data) % alignment == 0)
    return target.data;
  return allocations.allocate(bytes, device);
}

EwCallStats Call::getStats() {
  size_t peakBytes = allocations.getPeakTemporaryBytes();
  for (const auto &[slot, held] : arrays)
    peakBytes += held.array->bytes;
  counts.prepareNanoseconds = prepareTime.count();
  counts.peakTempBytes = static_cast<int64_t>(peakBytes);
  return counts;
}

const EwIndexFacts *Call::findFacts(const EwrtIndices &indices) const {
  if (!cache)
    return nullptr;
  auto found =
      cache->facts.find({indices.data, indices.size * indices.elementBytes});
  return found == cache->facts.end() ? nullptr : &found->second;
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

void Call::copyToTrackedMemory(EwTensor &tensor, Lifetime lifetime) {
  Device &device = use(tensor.place);
  size_t bytes = getTensorBytes(tensor);
  void *copy = allocations.allocate(bytes, device, lifetime);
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
    if (isRepeated || !allocations.owns(tensor->data) ||
        (allocations.getLifetime(tensor->data) == Lifetime::WithinCall &&
         use(tensor->place).isCapturing()))
      copyToTrackedMemory(*tensor, Lifetime::BeyondCall);
  }
}

Graph *Call::hold(std::shared_ptr<Graph> graph) {
  if (std::ranges::count(graphs, graph))
    return graph.get();
  return graphs.emplace_back(std::move(graph)).get();
}

void Call::release(Graph *graph) {
  // A kept graph stays until the call has ended, which its memory waits for.
  if (!graph->isKept())
    graphs.erase(
        std::ranges::find(graphs, graph, &std::shared_ptr<Graph>::get));
}

bool Call::lacksArray(int64_t slot, std::span<const int64_t> key) {
  HeldArray &held = arrays[slot];
  if (!held.array && cache) {
    held.array = cache->arrays.find(slot, key);
    if (held.array)
      held.array->acquire();
  }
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
  if (cache)
    device.refuseCapture("does the work that a binding keeps; call once before "
                         "capturing");
  held.array = std::make_shared<CachedArray>(
      device, bytes, cache ? Lifetime::BeyondCall : Lifetime::WithinCall);
  transfer(device, held.array->data.get(), device, data, bytes);
  if (!cache)
    return;
  // Other threads, on other streams, may find it from now on.
  device.publish();
  held.array = cache->arrays.put(slot, held.key, held.array);
  held.array->acquire();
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
