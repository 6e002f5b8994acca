//===- SweepLongRows.cpp - Sharing long rows between threads --------------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Core/Memory.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/SortEdges.h"
#include "Traversals.h"

using namespace edgewise;
using namespace edgewise::runtime;

int64_t runtime::getPartLength(const EwrtRowSweep &sweep) {
  // Longer parts for very wide rows keep the states within O(edges) bytes.
  return std::max(kPartLength, sweep.stateBytes / 4);
}

void runtime::sweepLongRows(Call &call, std::span<const LongRow> rows,
                            const EwrtRowSweep &sweep) {
  if (rows.empty())
    return;
  int64_t partLength = getPartLength(sweep);
  auto getNumParts = [&](const LongRow &row) {
    return divideCeil(row.degree, partLength);
  };
  int64_t numStates = 0;
  for (const LongRow &row : rows)
    numStates += getNumParts(row);
  Scratch<char> states(call.getAllocations(), numStates * sweep.stateBytes);

  std::vector<EwrtLongRow> combineTasks;
  std::vector<EwrtPartTask> partTasks;
  char *nextState = states.data();
  for (const LongRow &row : rows) {
    int64_t numParts = getNumParts(row);
    EwrtLongRow task{row.row,
                     row.degree,
                     numParts,
                     {nextState, numParts * sweep.stateBytes}};
    nextState += task.states.size;
    combineTasks.push_back(task);

    if (row.firstState)
      std::copy_n(row.firstState, sweep.stateBytes, task.states.data);
    int64_t begin = row.begin;
    for (int64_t part = row.firstState ? 1 : 0; part < numParts; ++part) {
      int64_t length = std::min(partLength, row.degree - part * partLength);
      partTasks.push_back({task, part, begin, begin + length, row.edges});
      begin += length;
    }
  }
  call.getAllocations().countTransient(std::span(combineTasks).size_bytes() +
                                       std::span(partTasks).size_bytes());

  for (const EwrtLongRowKernels &kernels :
       std::span(sweep.sweeps.data, sweep.sweeps.size)) {
    parallelFor(partTasks.size(), [&](size_t task) {
      kernels.part(&call, sweep.captures, &partTasks[task]);
    });
    parallelFor(combineTasks.size(), [&](size_t task) {
      kernels.combine(&call, sweep.captures, &combineTasks[task]);
    });
  }
}
