//===- Partition.cpp - Which rank has which nodes -------------------------===//

#include "Partition.h"
#include "Ranks.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

static std::shared_ptr<const Partition> current;

std::shared_ptr<const Partition> Partition::get() { return current; }

void Partition::set(std::shared_ptr<const Partition> partition) {
  current = std::move(partition);
}

Partition::Partition(std::span<const int32_t> given)
    : self(getWorld().rank), owners(given.begin(), given.end()),
      counts(getWorld().size) {
  for (int32_t node = 0; node < std::ssize(owners); ++node) {
    int32_t owner = owners[node];
    if (owner < 0 || owner > getLastRank())
      throw Error(EW_INVALID_ARGUMENT, "owners[", node, "] is ", owner,
                  ", but must be in [0, ", counts.size(), ")");
    rows.push_back(static_cast<int32_t>(counts[owner]++));
    if (owner == self)
      ownNodes.push_back(node);
  }
}

int64_t Partition::getOwnNode(int64_t row) const {
  return row < counts[self] ? ownNodes[row]
                            : std::ssize(owners) + row - counts[self];
}

int64_t Partition::countUnlisted(int64_t numNodes) const {
  return std::max(numNodes, std::ssize(owners)) - std::ssize(owners);
}

int64_t Partition::countOwn(int64_t numNodes) const {
  return std::ranges::lower_bound(ownNodes, numNodes) - ownNodes.begin() +
         (self == getLastRank() ? countUnlisted(numNodes) : 0);
}

std::vector<int64_t> Partition::count(int64_t numNodes) const {
  std::vector<int64_t> found = counts;
  for (int64_t node = numNodes; node < std::ssize(owners); ++node)
    --found[owners[node]];
  found.back() += countUnlisted(numNodes);
  return found;
}
