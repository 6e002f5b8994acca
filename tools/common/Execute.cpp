//===- Execute.cpp - Calling a function and delivering its results --------===//

#include "Execute.h"
#include "Inputs.h"
#include "Job.h"
#include "Shards.h"

#include "edgewise/IO/Output.h"
#include "edgewise/Runtime/Place.h"

#include <iostream>
#include <malloc.h>

using namespace edgewise;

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
                       std::vector<io::Array> inputs, io::InputReader reader,
                       const Options &options, Milliseconds compileTime) {
  std::optional<Shards> shards;
  if (isSharded(function.signature))
    inputs = shards.emplace(function.signature, options, std::move(reader))
                 .readArguments();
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
