//===- Options.cpp - The command line of edgewise-run ---------------------===//

#include "Options.h"

#include "edgewise/Runtime/Error.h"

#include <charconv>
#include <functional>
#include <getopt.h>

using namespace edgewise;

constexpr int kMaxBenchmarkRuns = 10'000'000;

const char *edgewise::getUsage() {
  return R"(Usage: edgewise-run PROGRAM.mlir [options]

Compiles a program in memory and runs it. PROGRAM is MLIR text or bytecode, or -
for standard input.

  --entry=NAME        The function to run. Default: main.
  --input=VALUE       One for each argument, in order: a.npy, a.npz:key, or a
                      literal such as 3 or [[1,2],[3,4]].
  --output=FILE.npy   One for each result, in order. With none, results are
                      printed.
  --device=DEVICE     auto or cpu. Default: auto.
  --threads=N         Default: the cores that this process may use.
  --benchmark[=RUNS]  Times whole calls, and prints one line of JSON. Default:
                      as many runs as fit half a second.
  --emit=STAGE        Prints a stage and stops: input, sweeps, fused,
                      scheduled, buffers, loops, llvm-dialect, llvm or asm.
                      Inputs are optional.
  --grad=0,1          Returns the gradients for those arguments. One cotangent
                      for each float result follows the inputs.
  --with-results      With --grad, returns the results before the gradients.
  --cpu=NAME          The CPU to compile for, such as x86-64-v3 or znver4.
                      Default: native.
  --no-specialize     Keeps dynamic feature extents dynamic.
  --no-fuse           Stores every intermediate tensor.
  --help              Prints this text.
)";
}

static int parseCount(const char *flag, std::string_view text, int most,
                      int least = 1) {
  int count = 0;
  auto [rest, error] =
      std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || rest != text.data() + text.size() ||
      count < least || count > most)
    throw Error(EW_INVALID_ARGUMENT, flag, " takes a number from ", least,
                " to ", most, ", but got '", text, "'");
  return count;
}

static std::vector<uint32_t> parseArguments(const std::string &text) {
  std::vector<uint32_t> numbers;
  std::istringstream items(text + ",");
  for (std::string item; std::getline(items >> std::ws, item, ',');)
    numbers.push_back(
        parseCount("each item of --grad", item, INT16_MAX, /*least=*/0));
  return numbers;
}

Options edgewise::parseOptions(int argc, char **argv) {
  Options options;
  struct Flag {
    const char *name;
    int hasValue;
    std::function<void()> apply;
  };
  const std::vector<Flag> flags = {
      {"entry", required_argument, [&] { options.entry = optarg; }},
      {"input", required_argument,
       [&] { options.inputs.emplace_back(optarg); }},
      {"output", required_argument,
       [&] { options.outputs.emplace_back(optarg); }},
      {"device", required_argument, [&] { options.device = optarg; }},
      {"threads", required_argument,
       [&] {
         options.threads = parseCount("--threads", optarg, EW_MAX_THREADS);
       }},
      {"benchmark", optional_argument,
       [&] {
         options.benchmark =
             optarg ? parseCount("--benchmark", optarg, kMaxBenchmarkRuns) : 0;
       }},
      {"emit", required_argument, [&] { options.emit = optarg; }},
      {"cpu", required_argument, [&] { options.cpu = optarg; }},
      {"no-specialize", no_argument, [&] { options.specialize = false; }},
      {"no-fuse", no_argument, [&] { options.fuse = false; }},
      {"grad", required_argument,
       [&] { options.grad = parseArguments(optarg); }},
      {"with-results", no_argument, [&] { options.withResults = true; }},
      {"help", no_argument, [&] { options.help = true; }},
  };
  std::vector<option> table(flags.size() + 1);
  for (size_t index = 0; index < flags.size(); ++index)
    table[index] = {flags[index].name, flags[index].hasValue, nullptr, 0};

  // The colon makes getopt leave the messages to this function.
  int index = 0;
  for (int code = 0; (code = getopt_long_only(argc, argv, ":", table.data(),
                                              &index)) != -1;) {
    if (code != 0)
      throw Error(EW_INVALID_ARGUMENT, "'", argv[optind - 1],
                  code == ':' ? "' needs a value" : "' is not a valid option",
                  "; see --help");
    flags[index].apply();
  }
  if (options.help)
    return options;
  if (options.withResults && options.grad.empty())
    throw Error(EW_INVALID_ARGUMENT, "--with-results needs --grad");
  if (optind == argc)
    throw Error(EW_INVALID_ARGUMENT, "no program was given; see --help");
  if (optind + 1 < argc)
    throw Error(EW_INVALID_ARGUMENT, "expected one program, but got '",
                argv[optind], "' and '", argv[optind + 1],
                "'; each array needs its own --input=");
  options.program = argv[optind];
  return options;
}
