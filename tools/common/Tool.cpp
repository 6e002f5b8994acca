//===- Tool.cpp - What the tools' `main` functions share ------------------===//

#include "Tool.h"
#include "Job.h"
#include "Shards.h"

#include "edgewise/IO/Input.h"
#include "edgewise/IO/Output.h"
#include "edgewise/Runtime/Place.h"

#include <iostream>
#include <malloc.h>

using namespace edgewise;

static void printDevice(EwPlace place) {
  EwDeviceProperties properties;
  throwIfFailed(ewGetDeviceProperties(place, &properties));
  std::cout << formatPlace(place) << "\n  name: " << properties.name
            << "\n  major: " << properties.major
            << "\n  minor: " << properties.minor
            << "\n  total_memory: " << properties.totalMemory
            << "\n  multi_processor_count: " << properties.multiProcessorCount
            << "\n  warp_size: " << properties.warpSize
            << "\n  max_threads_per_block: " << properties.maxThreadsPerBlock
            << "\n  shared_memory_per_block: "
            << properties.sharedMemoryPerBlock << '\n';
}

static void listDevices() {
  printDevice(kHost);
  EwPlaces gpus = {};
  if (ewGetPlaces("cuda", 0, &gpus) != EW_OK)
    std::cerr << "note: " << ewGetLastError() << '\n';
  for (int32_t index = 0; index < gpus.count; ++index)
    printDevice({gpus.kind, index});
}

int edgewise::runTool(Tool tool, int argc, char **argv,
                      void (*body)(const Options &)) {
  // Keeps freed memory, so that a buffer is not faulted in anew for each use.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  try {
    Options options = parseOptions(tool, argc, argv);
    throwIfFailed(ewSetNumThreads(options.threads));
    if (options.timeout)
      throwIfFailed(ewSetTimeout(*options.timeout));
    // Ranks must be in touch before one fails.
    getWorld();
    if (options.help)
      std::cout << getUsage(tool);
    else if (options.listDevices)
      listDevices();
    else
      body(options);
    if (!std::cout.flush())
      throw Error(EW_SYSTEM_ERROR, "cannot write to standard output");
    return EXIT_SUCCESS;
  } catch (const Error &error) {
    // The compiler's diagnostics already say "error".
    reportFailure(error.what(), error.getStatus() == EW_INVALID_PROGRAM);
  } catch (const std::exception &error) {
    reportFailure(error.what(), /*saysError=*/false);
  }
  return EXIT_FAILURE;
}

static void checkCount(const EwSignature &signature, size_t expected,
                       const char *noun, const char *flag, size_t given) {
  if (given != expected)
    throw Error(EW_INVALID_ARGUMENT, "@", signature.name, " needs one ", flag,
                " for each ", noun, ", ", expected, " in all, but got ", given);
}

void edgewise::checkCounts(const EwSignature &signature,
                           const Options &options) {
  if (!options.outputs.empty())
    checkCount(signature, signature.numResults, "result", "--output",
               options.outputs.size());
  checkCount(signature, countOwnArguments(signature),
             options.grad.empty() ? "argument" : "argument and float result",
             "--input", options.inputs.size());
}

static std::string nameInput(const Options &options, size_t index) {
  constexpr size_t kMaxQuoted = 200;
  std::string text = expandRank(options.inputs[index]);
  return concat("input ", index, " (", text.substr(0, kMaxQuoted),
                text.size() > kMaxQuoted ? "...)" : ")");
}

void edgewise::withInput(
    const Options &options, size_t index,
    const std::function<void(const std::string &)> &body) try {
  body(expandRank(options.inputs[index]));
} catch (const Error &error) {
  throw Error(error.getStatus(), nameInput(options, index), ": ", error.what());
}

io::Array edgewise::readInput(io::InputReader &reader, const Options &options,
                              size_t index, const EwParameter &parameter,
                              const io::Rows &rows) {
  std::optional<io::Input> input;
  withInput(options, index, [&](const std::string &text) {
    input = reader.read(text, parameter, rows);
  });
  if (!input->note.empty() && getWorld().rank == 0)
    std::cerr << "note: " << nameInput(options, index) << ": " << input->note
              << '\n';
  return std::move(input->array);
}

std::vector<io::Array> edgewise::readInputs(const EwSignature &signature,
                                            const Options &options) {
  checkCounts(signature, options);
  io::InputReader reader;
  std::vector<io::Array> arrays;
  for (const EwParameter &parameter :
       std::span(signature.arguments, signature.numArguments))
    arrays.push_back(readInput(reader, options, arrays.size(), parameter));
  return arrays;
}

/// Without `{rank}`, a path is written by rank 0.
static void deliver(std::span<const io::Array> results,
                    const EwSignature &signature,
                    const std::optional<Shards> &shards,
                    const Options &options) {
  bool isFirst = getWorld().rank == 0;
  std::vector<io::Output> outputs;
  std::string text;
  for (const io::Array &result : results) {
    size_t index = outputs.size();
    bool isOwn =
        options.outputs.empty() ? !shards : namesRank(options.outputs[index]);
    io::Output &output = outputs.emplace_back(
        shards && !isOwn ? shards->join(result, signature.results[index].split)
                         : io::Output::of(result));
    if (!options.outputs.empty() && (isOwn || isFirst))
      output.path = expandRank(options.outputs[index]);
    else if (options.outputs.empty() && (isOwn || isFirst))
      text +=
          (isOwn ? io::format(result) : io::format(output.collect())) + '\n';
    else if (options.outputs.empty())
      output.produce([](const io::Array &) {});
  }
  // No rank shows anything until all have succeeded.
  io::writeOutputs(std::span(outputs).first(options.outputs.size()),
                   [] { getSum(0); });
  std::cout << text;
}

void edgewise::execute(const EwFunction &function,
                       std::vector<io::Array> inputs, const Options &options,
                       Milliseconds compileTime) {
  std::optional<Shards> shards;
  if (isSharded(function.signature))
    inputs = shards.emplace(function.signature, options).readArguments();
  else if (inputs.empty())
    inputs = readInputs(function.signature, options);
  // What reading them has freed would stay resident.
  malloc_trim(0);
  Runner runner(function, std::move(inputs));

  std::string report;
  if (shards && options.explain == "table") {
    ExchangeLog log;
    runner.call();
    report = "\n" + log.format();
  }
  if (options.benchmark)
    report += runner.benchmark(*options.benchmark, compileTime) + '\n';
  if (getWorld().rank == 0)
    std::cout << report;
  if ((options.benchmark || options.explain) && options.outputs.empty())
    return;

  std::vector<io::Array> results = runner.call();
  for (io::Array &result : results)
    result = std::move(result).moveTo(kHost);
  deliver(results, function.signature, shards, options);
}
