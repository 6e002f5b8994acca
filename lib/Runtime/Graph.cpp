//===- Graph.cpp - Edges, checked and grouped on demand -------------------===//

#include "Graph.h"

#include "Call.h"
#include "Indices.h"
#include "Status.h"

#include <algorithm>

using namespace edgewise::runtime;

void Graph::copyIndices(Ledger &ledger) {
  auto copy = [&](EwrtIndices &indices, std::optional<Scratch<char>> &storage) {
    size_t bytes = indices.size * indices.elementBytes;
    char *data = storage.emplace(ledger, bytes).data();
    std::copy_n(static_cast<const char *>(indices.data), bytes, data);
    indices.data = data;
  };
  copy(sources, sourcesCopy);
  copy(destinations, destinationsCopy);
}

void Graph::check(Call &call) {
  if (isChecked || sources.elementBytes == 0)
    return;
  Call::PrepareTimer timer(call, kept);
  locateErrors(where, [&] {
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
  std::scoped_lock lock(groupingMutex);
  if (!grouping) {
    Call::PrepareTimer timer(call, kept);
    locateErrors(where, [&] {
      grouping.emplace(sources, destinations, call.getLedger());
    });
  }
  return *grouping;
}
