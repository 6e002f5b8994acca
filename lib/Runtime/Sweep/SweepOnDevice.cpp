//===- SweepOnDevice.cpp - Launches the kernels of a sweep on a GPU -------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Core/Status.h"
#include "Runtime/Graph/Graph.h"
#include "Traversals.h"

#include <algorithm>
#include <deque>

using namespace edgewise;
using namespace edgewise::runtime;

// A reduction over all edges has a part for this many of them, as far as these
// bounds allow. All three show in the bits of such sums.
constexpr int64_t kEdgesPerTotalPart = 32;
constexpr int64_t kMaxDeviceTotalParts = 1 << 16;
constexpr int64_t kMaxTotalBytes = 512 << 10;

/// Until the GPU has said how many parts a graph has, there is a state for as
/// many as it might have. It is better to wait than to take more room than
/// this.
constexpr int64_t kMaxGuessedStateBytes = 256 << 20;

namespace {
class DeviceSweep {
public:
  DeviceSweep(Call &call, const EwrtGpuSweep &sweep);

  void sweepDense() { launch(0, 1); }
  void sweepEdges(Graph &graph);
  void sweepTotal(Graph &graph);
  void sweepGrouped(Graph &graph);
  void sweepBalanced(Graph &graph);

  /// Waits for the kernels if they have guards, and passes on what those found.
  void collectReports();

private:
  template <typename... Fields>
  void launch(int64_t kernel, int64_t numItems, const Fields &...task) {
    if (numItems == 0 || sweep.numThreads == 0)
      return;
    std::vector<int64_t> words(sweep.captures.data,
                               sweep.captures.data + sweep.captures.size);
    appendWords(words, reports ? reports->data() : nullptr, sweep.guards.size,
                task...);
    gpu.launch({sweep.code, sweep.kernels.data[kernel]},
               numItems * sweep.numThreads, words);
  }

  EwrtGpuEdges getEdges(Graph &graph);

  /// Returns room for `count` states, which lasts as long as the sweep.
  EwrtSpan<char> allocateStates(int64_t count) {
    int64_t bytes = count * sweep.stateBytes;
    return {bytes
                ? states.emplace_back(call.getAllocations(), bytes, gpu).data()
                : nullptr,
            bytes};
  }

  Call &call;
  const EwrtGpuSweep &sweep;
  Accelerator &gpu;
  std::optional<Scratch<uint64_t>> reports;
  std::deque<Scratch<char>> states;
};
} // namespace

DeviceSweep::DeviceSweep(Call &call, const EwrtGpuSweep &sweep)
    : call(call), sweep(sweep), gpu(call.useAccelerator(sweep.place)) {
  if (sweep.guards.size == 0)
    return;
  gpu.refuseCapture("must report a fault, such as an integer division by zero");
  gpu.fill(
      reports.emplace(call.getAllocations(), sweep.guards.size, gpu).data(),
      0xFF, sweep.guards.size * sizeof(uint64_t));
}

EwrtGpuEdges DeviceSweep::getEdges(Graph &graph) {
  graph.check(call);
  if (graph.getSources().elementBytes)
    locateErrors(graph.getLocation(), [&] {
      checkGraphSize(graph.getSources(), graph.getDestinations());
    });
  return {graph.getSources().size, getWords(graph.getSources()),
          getWords(graph.getDestinations())};
}

void DeviceSweep::sweepEdges(Graph &graph) {
  EwrtGpuEdges edges = getEdges(graph);
  launch(0, edges.size, edges);
}

void DeviceSweep::sweepTotal(Graph &graph) {
  EwrtGpuEdges edges = getEdges(graph);
  int64_t most = std::clamp<int64_t>(kMaxTotalBytes /
                                         std::max<int64_t>(sweep.stateBytes, 1),
                                     kEwrtWarpSize, kMaxDeviceTotalParts);
  int64_t numParts =
      std::clamp<int64_t>(edges.size / kEdgesPerTotalPart, 1, most);
  EwrtSpan<char> parts = allocateStates(numParts);
  launch(0, numParts, edges, numParts, parts);
  do {
    int64_t numMerged = divideCeil(numParts, kEwrtGpuPartLength);
    EwrtSpan<char> merged = allocateStates(numMerged);
    launch(1, numMerged, numParts, parts, merged);
    numParts = numMerged;
    parts = merged;
  } while (numParts > 1);
}

void DeviceSweep::sweepGrouped(Graph &graph) {
  EwrtGpuRows rows = graph.getDeviceGrouping(call).waitForRows().rows;
  rows.states = allocateStates(rows.partOwners.size);
  rows.totals = allocateStates(rows.longRows.size);
  launch(0, rows.offsets.size - 1, rows);
  for (int64_t kernel = 1; kernel < sweep.kernels.size; kernel += 2) {
    launch(kernel, rows.partOwners.size, rows);
    launch(kernel + 1, rows.longRows.size, rows);
  }
}

void DeviceSweep::sweepBalanced(Graph &graph) {
  const DeviceGrouping &grouping = graph.getDeviceGrouping(call);
  EwrtGpuBalancedRows task = grouping.getRows();
  EwrtGpuRows &rows = task.rows;
  if (rows.partOwners.size * sweep.stateBytes > kMaxGuessedStateBytes &&
      !gpu.isCapturing())
    task = grouping.waitForRows();
  rows.states = allocateStates(rows.partOwners.size);
  rows.totals = allocateStates(sweep.kernels.size > 2 ? rows.longRows.size : 0);
  launch(0, rows.partOwners.size + rows.offsets.size - 1, task);
  for (int64_t kernel = 1; kernel < sweep.kernels.size; ++kernel)
    launch(kernel, (kernel % 2 ? rows.longRows : rows.partOwners).size, task);
}

void DeviceSweep::collectReports() {
  for (int64_t number = 0; number < sweep.guards.size; ++number)
    if (uint64_t word = gpu.read(reports->data() + number); word != UINT64_MAX)
      call.reportEdge(sweep.guards.data[number].where,
                      sweep.guards.data[number].message,
                      static_cast<int64_t>(word) - 1);
}

void runtime::sweepOnDevice(Call &call, Graph *graph,
                            const EwrtGpuSweep &sweep) {
  DeviceSweep deviceSweep(call, sweep);
  switch (sweep.traversal) {
  case EwrtTraversal::Dense:
    deviceSweep.sweepDense();
    break;
  case EwrtTraversal::Edges:
    deviceSweep.sweepEdges(*graph);
    break;
  case EwrtTraversal::Total:
    deviceSweep.sweepTotal(*graph);
    break;
  case EwrtTraversal::Grouped:
    deviceSweep.sweepGrouped(*graph);
    break;
  case EwrtTraversal::Balanced:
    deviceSweep.sweepBalanced(*graph);
    break;
  }
  deviceSweep.collectReports();
}
