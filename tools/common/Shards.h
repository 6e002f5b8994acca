//===- Shards.h - A rank's share of the inputs and the results --*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_SHARDS_H
#define EDGEWISE_TOOLS_COMMON_SHARDS_H

#include "Options.h"

#include "edgewise/IO/Input.h"
#include "edgewise/IO/Output.h"

#include <map>

namespace edgewise {

bool isSharded(const EwSignature &signature);

/// Divides the nodes so that each rank gets about as many edges. All ranks must
/// make the same calls.
class Shards {
public:
  Shards(const EwSignature &signature, const Options &options,
         io::InputReader reader);

  /// Reads this rank's arguments, with those that sharding has added.
  std::vector<io::Array> readArguments();

  /// Returns an output that hands rank 0 all ranks' rows of `result`, in their
  /// order and a few at a time.
  io::Output join(const io::Array &result, int32_t split) const;

private:
  std::vector<int64_t> cutNodes();
  std::vector<int64_t> findEdges(int32_t split);
  void joinRows(const io::Array &result, int32_t split, int64_t begin,
                int64_t end, const io::Output::Sink &sink) const;

  const EwSignature &signature;
  const Options &options;
  io::InputReader reader;
  /// For each of the program's arguments: the rows of its file, and of all
  /// ranks' files if it has one for each.
  std::vector<int64_t> fileRows, wholeRows;
  int64_t firstNode = 0, endNode = 0;
  std::map<int32_t, std::vector<int64_t>> edgeNumbers;
};

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_SHARDS_H
