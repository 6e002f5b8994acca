//===- SweepEarly.cpp - Sweeping while a halo travels ---------------------===//
//
// Most rows of a well cut graph have only sources of their own rank. They are
// swept first, and read those where they lie. Then the rows at the border are,
// for which the halo has arrived meanwhile. No row's bits depend on this.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Graph/Graph.h"
#include "Traversals.h"

#include <bit>

using namespace edgewise;
using namespace edgewise::runtime;

/// Unless one edge in so many is inside the border, two sweeps cost more than
/// they hide.
constexpr int64_t kMinInnerShare = 8;

bool runtime::sweepEarly(Call &call, Graph &graph, const EwrtRowSweep &sweep,
                         int64_t numWords, std::span<const int64_t> arriving) {
  const auto *given = static_cast<const uintptr_t *>(sweep.captures);
  std::vector<uintptr_t> words(given, given + numWords);
  std::vector<Arrival *> arrivals;
  const Border *border = nullptr;
  for (int64_t word : arriving) {
    Arrival *arrival =
        call.getArrivals().find(std::bit_cast<const void *>(given[word]));
    if (!arrival)
      continue;
    const Arrival::Layout &layout = arrival->getLayout();
    // Finding the border costs about a sweep, so it is for graphs that last.
    const Border *own =
        graph.isKept() && std::cmp_equal(given[word + 1], layout.numRows)
            ? graph.getBorder(call, layout.firstOwn, layout.numOwn)
            : nullptr;
    if (!own || own->numInnerEdges < graph.getSources().size / kMinInnerShare) {
      arrival->complete();
      continue;
    }
    border = own;
    words[word] = arrival->getAddressOfOwn();
    arrivals.push_back(arrival);
  }
  if (!border)
    return false;

  EwrtRowSweep inPlace = sweep;
  inPlace.captures = words.data();
  sweepGrouped(call, graph, inPlace, {border->marks, /*wanted=*/false});
  for (Arrival *arrival : arrivals) {
    arrival->copyRows(border->ownSources);
    arrival->wait();
  }
  sweepGrouped(call, graph, sweep, {border->marks, /*wanted=*/true});
  return true;
}
