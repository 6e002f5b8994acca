//===- Shards.h - A rank's share of the inputs and the results --*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_SHARDS_H
#define EDGEWISE_TOOLS_COMMON_SHARDS_H

#include "NodeCuts.h"

#include "edgewise/IO/Output.h"

#include <map>

namespace edgewise {

bool isSharded(const EwSignature &signature);

/// All ranks must make the same calls.
class Shards : SplitInputs {
public:
  Shards(const EwSignature &signature, const Options &options,
         io::InputReader reader);

  /// Reads this rank's arguments, with those that sharding has added.
  std::vector<io::Array> readArguments();

  /// Returns an output that hands rank 0 all ranks' rows of `result`, in their
  /// order and a few at a time.
  io::Output join(const io::Array &result, int32_t split) const;

private:
  std::vector<int64_t> findEdges(int32_t split);

  OwnNodes nodes;
  std::map<int32_t, std::vector<int64_t>> edgeNumbers;
};

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_SHARDS_H
