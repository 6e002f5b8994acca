//===- Options.h - The command line of edgewise-run -------------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_EDGEWISE_RUN_OPTIONS_H
#define EDGEWISE_TOOLS_EDGEWISE_RUN_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace edgewise {

struct Options {
  std::string program;
  std::string entry = "main";
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string device = "auto";
  std::string cpu = "native";
  /// 0 for all cores.
  int threads = 0;
  /// The number of timed runs, or 0 for as many as fit half a second.
  std::optional<int> benchmark;
  std::optional<std::string> emit;
  /// The arguments to differentiate by.
  std::vector<uint32_t> grad;
  bool withResults = false;
  bool specialize = true;
  bool fuse = true;
  bool help = false;
};

/// Throws `Error` on a bad command line.
Options parseOptions(int argc, char **argv);

const char *getUsage();

} // namespace edgewise

#endif // EDGEWISE_TOOLS_EDGEWISE_RUN_OPTIONS_H
