//===- Call.cpp - One call of a compiled function -------------------------===//

#include "Call.h"

#include "Graph.h"
#include "edgewise/Runtime/Error.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

EwCallStats Call::run(const EwFunction &function, const EwTensor *arguments,
                      EwTensor *results) {
  // The caller's results are written only on success.
  const EwSignature &signature = function.signature;
  std::vector<EwTensor> returned(signature.numResults);
  for (size_t index = 0; index < returned.size(); ++index) {
    returned[index].dtype = signature.results[index].dtype;
    returned[index].rank = signature.results[index].rank;
  }
  this->arguments = arguments;
  this->results = returned.data();
  function.entry(this);
  throwIfFailed(status);

  handOver(returned);
  std::copy(returned.begin(), returned.end(), results);
  size_t peakBytes = ledger.getPeakTemporaryBytes();
  for (const auto &[slot, held] : arrays)
    peakBytes += held.array->bytes;
  return {prepareTime.count(), static_cast<int64_t>(peakBytes)};
}

/// Gives each result a buffer of its own, and takes those off the ledger.
void Call::handOver(std::span<EwTensor> tensors) {
  for (auto tensor = tensors.begin(); tensor != tensors.end(); ++tensor) {
    bool isRepeated =
        std::any_of(tensors.begin(), tensor, [&](const EwTensor &earlier) {
          return earlier.data == tensor->data;
        });
    if (ledger.owns(tensor->data) && !isRepeated)
      continue;
    size_t bytes =
        getArrayBytes(getShape(*tensor), ewDTypeGetSize(tensor->dtype));
    auto *copy = static_cast<char *>(ledger.allocate(bytes));
    std::copy_n(static_cast<const char *>(tensor->data), bytes, copy);
    tensor->data = copy;
  }
  for (EwTensor &tensor : tensors)
    ledger.detach(tensor.data);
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

void Call::storeArray(int64_t slot, std::span<const char> data) {
  HeldArray &held = arrays[slot];
  held.array = std::make_shared<CachedArray>(
      CachedArray{allocateBuffer<char>(data.size()), data.size()});
  std::ranges::copy(data, held.array->data.get());
  if (!cache)
    return;
  cache->arrays.put(slot, held.key, held.array);
  prepareTime =
      held.preparedBefore + (std::chrono::steady_clock::now() - held.missedAt);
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
