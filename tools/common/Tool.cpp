//===- Tool.cpp - What the tools' `main` functions share ------------------===//

#include "Tool.h"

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
    std::cerr << (error.getStatus() == EW_INVALID_PROGRAM ? "" : "error: ")
              << error.what() << '\n';
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return EXIT_FAILURE;
}

static void checkCount(const EwSignature &signature, size_t expected,
                       const char *noun, const char *flag, size_t given) {
  if (given != expected)
    throw Error(EW_INVALID_ARGUMENT, "@", signature.name, " needs one ", flag,
                " for each ", noun, ", ", expected, " in all, but got ", given);
}

std::vector<io::Array> edgewise::readInputs(const EwSignature &signature,
                                            const Options &options) {
  constexpr size_t kMaxQuoted = 200;
  if (!options.outputs.empty())
    checkCount(signature, signature.numResults, "result", "--output",
               options.outputs.size());
  checkCount(signature, signature.numArguments,
             options.grad.empty() ? "argument" : "argument and float result",
             "--input", options.inputs.size());
  std::vector<io::Array> arrays;
  for (const std::string &text : options.inputs) {
    std::string name =
        concat("input ", arrays.size(), " (", text.substr(0, kMaxQuoted),
               text.size() > kMaxQuoted ? "...)" : ")");
    try {
      io::Input input = io::readInput(text, signature.arguments[arrays.size()]);
      if (!input.note.empty())
        std::cerr << "note: " << name << ": " << input.note << '\n';
      arrays.push_back(std::move(input.array));
    } catch (const Error &error) {
      throw Error(error.getStatus(), name, ": ", error.what());
    }
  }
  return arrays;
}

void edgewise::execute(const EwFunction &function,
                       std::vector<io::Array> inputs, const Options &options,
                       Milliseconds compileTime) {
  Runner runner(function, std::move(inputs));
  if (options.benchmark)
    std::cout << runner.benchmark(*options.benchmark, compileTime) << '\n';
  if (options.benchmark && options.outputs.empty())
    return;
  std::vector<io::Array> results = runner.call();
  for (io::Array &result : results)
    result = std::move(result).moveTo(kHost);
  if (!options.outputs.empty())
    return io::writeOutputs(results, options.outputs);
  for (const io::Array &result : results)
    std::cout << io::format(result) << '\n';
}
