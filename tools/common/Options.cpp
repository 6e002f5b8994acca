//===- Options.cpp - The tools' command lines -----------------------------===//

#include "Options.h"
#include "Job.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>
#include <charconv>
#include <getopt.h>
#include <iomanip>

using namespace edgewise;

constexpr int kMaxBenchmarkRuns = 10'000'000;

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

namespace {
struct Flag {
  int tools;
  /// As `--help` shows it: `name`, `name=VALUE` or `name[=VALUE]`.
  std::string_view form;
  std::string_view help;
  void (*apply)(Options &, const char *value);
};
} // namespace

constexpr int kCompiling = kRun | kCompile, kCalling = kRun | kExec;

// clang-format off
constexpr Flag kFlags[] = {
  {kCompile, "o=FILE.so", "Where to write the module. Also as -o FILE.so.",
   [](Options &o, const char *value) { o.module = value; }},
  {kCalling, "entry=NAME", "The function. Default: main.",
   [](Options &o, const char *value) { o.entries = {value}; }},
  {kCompile, "entry=NAME", "A function to compile; may be repeated. Default: main.",
   [](Options &o, const char *value) { o.entries.emplace_back(value); }},
  {kCalling, "input=VALUE",
   "One for each argument, in order: a.npy, a.npz:key, a.csv, a\n"
   "literal such as 3 or [[1,2],[3,4]], or a graph file's column:\n"
   "g.mtx:src, :dst, :weight, :num_src, :num_dst, :names, or\n"
   ":column= with a heading or a position from 0.",
   [](Options &o, const char *value) { o.inputs.emplace_back(value); }},
  {kCompile, "input=VALUE",
   "Optional: an example for each argument, whose feature\n"
   "extents the module is specialised on.",
   [](Options &o, const char *value) { o.inputs.emplace_back(value); }},
  {kCalling, "output=FILE.npy",
   "One for each result, in order. With none, results are\nprinted.",
   [](Options &o, const char *value) { o.outputs.emplace_back(value); }},
  {kCompiling, "device=DEVICE",
   "Where the ops run that are not pinned: auto, cpu, cuda:N,\n"
   "or cuda for the GPU of this rank. Default: auto.",
   [](Options &o, const char *value) { o.device = value; }},
  {kCompiling, "machine=MACHINE",
   "The devices to plan for: native, any, or a description\n"
   "such as cores=8,gpus=2.",
   [](Options &o, const char *value) { o.machine = value; }},
  {kCalling, "threads=N", "Default: the cores that this process may use.",
   [](Options &o, const char *value) {
     o.threads = parseCount("--threads", value, EW_MAX_THREADS);
   }},
  {kCalling, "benchmark[=RUNS]",
   "Times whole calls, and prints one line of JSON. Default:\n"
   "as many runs as fit half a second.",
   [](Options &o, const char *value) {
     o.benchmark =
         value ? parseCount("--benchmark", value, kMaxBenchmarkRuns) : 0;
   }},
  {kRun, "explain[=FORMAT]",
   "Prints each kernel and transform, with the reason for\n"
   "it, as a table or as dot. Inputs are optional. Runs the\n"
   "program only with --output or --benchmark.",
   [](Options &o, const char *value) { o.explain = value ? value : "table"; }},
  {kRun, "emit=STAGE",
   "Prints a stage and stops: input, sweeps, fused, placed,\n"
   "scheduled, buffers, loops, nvvm, llvm-dialect, llvm, asm\n"
 "or ptx. Inputs are optional.",
   [](Options &o, const char *value) { o.emit = value; }},
  {kCompiling, "grad=0,1",
   "Returns the gradients for those arguments. One cotangent\n"
   "for each float result follows the inputs.",
   [](Options &o, const char *value) { o.grad = parseArguments(value); }},
  {kCompiling, "then-grad=0",
   "Differentiates the result of --grad again; may be repeated.\n"
   "One more cotangent for each float result follows the inputs.",
   [](Options &o, const char *value) { o.thenGrad.push_back(parseArguments(value)); }},
  {kCompile, "grad-name=NAME",
   "With --grad, keeps the function and adds its gradient as NAME.",
   [](Options &o, const char *value) { o.gradName = value; }},
  {kExec, "list-functions", "Prints the name of each function of the module.",
   [](Options &o, const char *) { o.listFunctions = true; }},
  {kCompiling, "with-results",
   "With --grad, returns the results before the gradients.",
   [](Options &o, const char *) { o.withResults = true; }},
  {kCompiling, "shard", "Runs a one-process program across the ranks of mpirun.",
   [](Options &o, const char *) { o.shard = true; }},
  {kCalling, "partition=HOW",
   "How a sharded program's nodes are divided: metis, or\n"
   "ranges, which is the default if a path has {rank}.",
   [](Options &o, const char *value) { o.partition = value; }},
  {kCalling, "timeout=SECONDS", "How long a collective waits for a rank. Default: 600.",
   [](Options &o, const char *value) {
     o.timeout = parseCount("--timeout", value, INT32_MAX);
   }},
  {kCompiling, "target=ARCH",
   "The architecture to compile for, such as aarch64.\nDefault: this machine's.",
   [](Options &o, const char *value) { o.target = value; }},
  {kCompiling, "cpu=NAME",
   "The CPU to compile for, by LLVM's name, such as znver4.\n"
   "Default: native, or any CPU of another architecture.",
   [](Options &o, const char *value) { o.cpu = value; }},
  {kCompiling, "no-specialize", "Keeps dynamic feature extents dynamic.",
   [](Options &o, const char *) { o.specialize = false; }},
  {kCompiling, "no-fuse", "Stores every intermediate tensor.",
   [](Options &o, const char *) { o.fuse = false; }},
  {kCompiling, "memory=POLICY",
   "balanced, the default, stores the per-edge values that are\n"
   "costly to recompute; least recomputes all that it can.",
   [](Options &o, const char *value) { o.memory = value; }},
  {kCalling, "list-devices", "Prints every place with its properties.",
   [](Options &o, const char *) { o.listDevices = true; }},
  {kCompiling | kExec, "help", "Prints this text.",
   [](Options &o, const char *) { o.help = true; }},
  {kCompiling | kExec, "version", "Prints the version of Edgewise.",
   [](Options &o, const char *) { o.version = true; }},
};
// clang-format on

std::string edgewise::getUsage(Tool tool) {
  constexpr int kColumn = 22;
  std::ostringstream text;
  if (tool == kExec)
    text << "Usage: edgewise-exec MODULE.so [options]\n\n"
            "Runs a module that edgewise-compile has made.\n\n";
  else
    text << (tool == kRun ? "Usage: edgewise-run PROGRAM.mlir [options]\n\n"
                            "Compiles a program in memory and runs it.\n"
                          : "Usage: edgewise-compile PROGRAM.mlir -o MODULE.so "
                            "[options]\n\nCompiles a program ahead of time.\n")
         << "PROGRAM is MLIR text or bytecode, or - for standard input.\n\n";
  for (const Flag &flag : kFlags) {
    std::string margin = concat("  --", flag.form);
    std::istringstream lines{std::string(flag.help)};
    for (std::string line; flag.tools & tool && std::getline(lines, line);
         margin.clear())
      text << std::left << std::setw(kColumn) << margin << line << '\n';
  }
  return text.str();
}

static void parseFlags(Tool tool, int argc, char **argv, Options &options) {
  std::vector<const Flag *> flags;
  std::vector<std::string> names;
  std::vector<option> table;
  // The table points into the names.
  names.reserve(std::size(kFlags));
  for (const Flag &flag : kFlags) {
    if (!(flag.tools & tool))
      continue;
    std::string_view name = flag.form.substr(0, flag.form.find_first_of("[="));
    flags.push_back(&flag);
    table.push_back({names.emplace_back(name).c_str(),
                     name == flag.form          ? no_argument
                     : flag.form.ends_with(']') ? optional_argument
                                                : required_argument,
                     nullptr, 0});
  }
  table.emplace_back();

  // The colon makes getopt leave the messages to this function.
  int index = 0;
  for (int code = 0; (code = getopt_long_only(argc, argv, ":", table.data(),
                                              &index)) != -1;) {
    if (code != 0)
      throw Error(EW_INVALID_ARGUMENT, "'", argv[optind - 1],
                  code == ':' ? "' needs a value" : "' is not a valid option",
                  "; see --help");
    flags[index]->apply(options, optarg);
  }
}

bool Options::namesRanks() const {
  return std::ranges::any_of(inputs, namesRank) ||
         std::ranges::any_of(outputs, namesRank);
}

static void checkPartition(Tool tool, const Options &options) {
  if (!options.partition)
    return;
  if (options.partition != "metis" && options.partition != "ranges")
    throw Error(EW_INVALID_ARGUMENT, "--partition is '", *options.partition,
                "', but must be metis or ranges");
  if (tool == kRun && !options.shard)
    throw Error(EW_INVALID_ARGUMENT, "--partition needs --shard");
  if (options.partition == "metis" && options.namesRanks())
    throw Error(EW_INVALID_ARGUMENT,
                "a path with {rank} holds a range of nodes, so it needs "
                "--partition=ranges");
}

Options edgewise::parseOptions(Tool tool, int argc, char **argv) {
  Options options;
  parseFlags(tool, argc, argv, options);
  if (options.help || options.version || options.listDevices)
    return options;

  const char *noun = tool == kExec ? "module" : "program";
  for (auto [flag, isGiven] : {std::pair("--with-results", options.withResults),
                               {"--then-grad", !options.thenGrad.empty()},
                               {"--grad-name", options.gradName.has_value()}})
    if (isGiven && options.grad.empty())
      throw Error(EW_INVALID_ARGUMENT, flag, " needs --grad");
  checkPartition(tool, options);
  if (optind == argc)
    throw Error(EW_INVALID_ARGUMENT, "no ", noun, " was given; see --help");
  if (optind + 1 < argc)
    throw Error(EW_INVALID_ARGUMENT, "expected one ", noun, ", but got '",
                argv[optind], "' and '", argv[optind + 1],
                "'; each array needs its own --input=");
  if (tool == kCompile && options.module.empty())
    throw Error(EW_INVALID_ARGUMENT, "say where the module goes: -o MODULE.so");
  options.file = argv[optind];
  return options;
}
