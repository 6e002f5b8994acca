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
  return {prepareTime.count(),
          static_cast<int64_t>(ledger.getPeakTemporaryBytes())};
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
  std::erase_if(graphs, [&](const auto &held) { return held.get() == graph; });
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
                " at edge ", reportedEdge.load());
}
