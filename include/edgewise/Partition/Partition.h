//===- Partition.h - Dividing a graph between ranks -------------*- C++ -*-===//

#ifndef EDGEWISE_PARTITION_PARTITION_H
#define EDGEWISE_PARTITION_PARTITION_H

#include <cstdint>
#include <span>
#include <vector>

namespace edgewise {

/// METIS counts in 32 bits, and takes each edge in both directions.
constexpr int64_t kMaxPartitionedEdges = INT32_MAX / 2;

/// Returns a part for each node, so that few edges join two parts, and all have
/// about as many nodes and as many edges into them. The same graph gives the
/// same parts. The indices must be in `[0, numNodes)`. Throws `Error`.
std::vector<int32_t> partitionNodes(std::span<const int32_t> sources,
                                    std::span<const int32_t> destinations,
                                    int32_t numNodes, int32_t numParts);

} // namespace edgewise

#endif // EDGEWISE_PARTITION_PARTITION_H
