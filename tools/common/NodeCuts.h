//===- NodeCuts.h - Which rank gets which nodes -----------------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_NODECUTS_H
#define EDGEWISE_TOOLS_COMMON_NODECUTS_H

#include "Options.h"

#include "edgewise/IO/Input.h"

namespace edgewise {

/// The inputs of a sharded function, before they are read.
struct SplitInputs {
  SplitInputs(const EwSignature &signature, const Options &options,
              io::InputReader reader);

  /// Calls `body` on each index of an input.
  void scan(size_t input, const std::function<void(int64_t)> &body);

  const EwSignature &signature;
  const Options &options;
  io::InputReader reader;
  /// For each of the program's arguments: the rows of its file, and of all
  /// ranks' files if it has one for each.
  std::vector<int64_t> fileRows, wholeRows;
};

/// This rank's nodes: `[first, end)`, unless there are `owners`.
struct OwnNodes {
  /// An invalid node belongs to some rank too.
  bool contains(int64_t node) const;
  /// Returns those of the first `numNodes` that `owners` gives to this rank.
  std::vector<int64_t> list(int64_t numNodes) const;

  EwWorld world;
  int64_t first, end;
  /// As `ewSetPartition` has got them.
  std::vector<int32_t> owners = {};
};

/// Divides the nodes as `--partition` says. All ranks must call it.
OwnNodes cutNodes(SplitInputs &inputs);

/// Returns where the `part`th of as many equal parts as there are ranks begins.
int64_t getPartBegin(int64_t size, int32_t part);

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_NODECUTS_H
