//===- Tool.cpp - What the tools' `main` functions share ------------------===//

#include "Tool.h"
#include "Job.h"

#include "edgewise/Runtime/Error.h"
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
    else if (options.version)
      std::cout << "Edgewise " << ewGetVersion() << '\n';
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
