//===- Partition.h - Which rank has which nodes -----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_PARTITION_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_PARTITION_H

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace edgewise::runtime {

/// What `ewSetPartition` gives. Nodes must not be negative.
class Partition {
public:
  /// Throws unless each owner is a rank of the world.
  explicit Partition(std::span<const int32_t> owners);

  /// Returns the process's partition, or null if its ranks have ranges.
  static std::shared_ptr<const Partition> get();
  static void set(std::shared_ptr<const Partition> partition);

  int32_t getOwner(int64_t node) const {
    return node < std::ssize(owners) ? owners[node] : getLastRank();
  }
  bool isOwn(int64_t node) const { return getOwner(node) == self; }

  /// Returns where `node` stands among the nodes of its owner.
  int64_t getRow(int64_t node) const {
    return node < std::ssize(owners)
               ? rows[node]
               : counts.back() + node - std::ssize(owners);
  }
  /// The reverse of that, for this rank.
  int64_t getOwnNode(int64_t row) const;

  /// Returns how many of the first `numNodes` nodes this rank has.
  int64_t countOwn(int64_t numNodes) const;
  /// Like that for each rank.
  std::vector<int64_t> count(int64_t numNodes) const;

private:
  int32_t getLastRank() const {
    return static_cast<int32_t>(counts.size()) - 1;
  }
  int64_t countUnlisted(int64_t numNodes) const;

  int32_t self;
  std::vector<int32_t> owners, rows, ownNodes;
  /// Of the listed nodes, by rank.
  std::vector<int64_t> counts;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_PARTITION_H
