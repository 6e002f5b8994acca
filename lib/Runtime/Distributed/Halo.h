//===- Halo.h - The rows that one end of a rank's edges names ---*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_HALO_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_HALO_H

#include "Collectives.h"
#include "Partition.h"
#include "Runtime/Core/Arrivals.h"

#include "edgewise/Runtime/ABI.h"

#include <atomic>

struct EwrtHalo {};

namespace edgewise::runtime {

class AllocationTracker;

/// A node's *position* is its row if the ranks' rows are joined: with ranges,
/// its number. A rank's *visible* rows are its own and those of others that it
/// needs, in the order of their positions. Either every rank sees all rows, or
/// each sends every other just what that needs.
class Halo : public EwrtHalo {
public:
  /// Takes part in no collective yet. Only a halo that `isKept` is worth a
  /// plan.
  Halo(const EwrtHaloEnd &end, bool isKept);

  /// Throws, with the edge's number in the whole graph, unless every index is
  /// in `[0, bound)`. Must come before the rest.
  void check(int64_t bound) const;

  bool isStatic() const { return isKept; }
  bool hasPlan() const { return planIsMade; }

  // Unless the end is owned, the first of these to be called is a collective.

  int64_t getNumVisibleRows() { return sum(getPlan().received); }
  /// Counts each of this rank's rows once for each rank that sees it.
  int64_t getNumSharedRows() { return sum(getPlan().sent); }

  /// Writes, for each edge, which of the visible rows it names.
  void writeIndices(int32_t *indices);
  /// Writes, for each shared row, which of this rank's rows it is.
  void writeTargets(int32_t *targets);

  // Each of these two is a collective.

  /// Starts to bring the rows of other ranks to `visible`.
  Arrival shareRows(const EwTensor &own, char *visible,
                    AllocationTracker &allocations);
  /// Sends each visible row back to its owner, for whom it is a shared row.
  void returnRows(const EwTensor &visible, char *shared);

  /// Returns what they move.
  EwExchange describe(const char *what, const EwTensor &rows) const;

private:
  struct Plan {
    bool isExchange = false;
    /// Rows, by rank.
    std::vector<int64_t> received, sent;
    /// The position of each rank's first row, and then the number of rows.
    std::vector<int64_t> firstRows = {0};
    /// The positions of the rows of other ranks that this one needs, and of its
    /// own that they need, rank by rank. Both ascend for each rank.
    std::vector<int64_t> needed, wanted;
    /// The rows that this rank would receive either way; -1 if there is no
    /// plan.
    int64_t numNeeded = -1, numForeign = 0;
    int64_t firstOwn = 0, numOwn = 0;

    bool isOwn(int64_t position) const {
      return position >= firstOwn && position < firstOwn + numOwn;
    }
  };

  static int64_t sum(std::span<const int64_t> counts);
  const Plan &getPlan();
  void planExchange(Collective &collective, Plan &made) const;
  std::vector<int64_t> findForeignRows(const Plan &made) const;
  int64_t getPosition(const Plan &made, int64_t node) const {
    return partition ? made.firstRows[partition->getOwner(node)] +
                           partition->getRow(node)
                     : node;
  }
  bool isOwn(int64_t node) const {
    return partition ? partition->isOwn(node)
                     : node >= end.firstRow && node < end.endRow;
  }

  EwrtHaloEnd end;
  std::shared_ptr<const Partition> partition = Partition::get();
  bool isKept;
  /// The indices, if the caller's do not outlive the halo.
  std::vector<char> indicesCopy;
  int64_t smallest = 0, largest = -1;
  /// Whether an owned end names a node of another rank.
  bool hasStray = false;
  std::mutex mutex;
  std::atomic<bool> planIsMade = false;
  Plan plan;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_HALO_H
