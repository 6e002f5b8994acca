//===- Options.h - The tools' command lines ---------------------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_OPTIONS_H
#define EDGEWISE_TOOLS_COMMON_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace edgewise {

/// One bit each, so that a flag can name the tools that take it.
enum Tool { kRun = 1, kCompile = 2, kExec = 4 };

struct Options {
  /// Returns whether the path of an input or an output has `{rank}`.
  bool namesRanks() const;

  /// The program, or the compiled module.
  std::string file;
  /// Where a compiled module goes.
  std::string module;
  /// Only edgewise-compile takes more than one.
  std::vector<std::string> entries;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string device = "auto";
  std::optional<std::string> target;
  std::optional<std::string> cpu;
  /// 0 for all cores.
  int threads = 0;
  /// The number of timed runs, or 0 for as many as fit half a second.
  std::optional<int> benchmark;
  std::optional<std::string> emit;
  std::optional<std::string> explain;
  std::optional<std::string> machine;
  /// The arguments to differentiate by.
  std::vector<uint32_t> grad;
  bool withResults = false;
  /// The same for each further order.
  std::vector<std::vector<uint32_t>> thenGrad;
  /// If set, the function is kept, and its gradient gets this name.
  std::optional<std::string> gradName;
  bool listFunctions = false;
  bool shard = false;
  /// `metis` or `ranges`.
  std::optional<std::string> partition;
  std::optional<double> timeout;
  bool specialize = true;
  bool fuse = true;
  std::string memory = "balanced";
  bool listDevices = false;
  bool help = false;
  bool version = false;
};

/// Throws `Error` on a bad command line.
Options parseOptions(Tool tool, int argc, char **argv);

std::string getUsage(Tool tool);

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_OPTIONS_H
