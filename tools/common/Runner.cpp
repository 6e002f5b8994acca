//===- Runner.cpp - Calling and timing a compiled function ----------------===//

#include "Runner.h"
#include "Job.h"

#include <algorithm>
#include <iomanip>

using namespace edgewise;
using namespace std::chrono_literals;

constexpr auto kWarmUpTime = 20ms;
constexpr auto kDefaultTime = 500ms;
constexpr size_t kMinDefaultRuns = 5;

Runner::Runner(const EwFunction &function, std::vector<io::Array> inputs)
    : numResults(function.signature.numResults) {
  std::vector<EwTensor> fixed;
  for (io::Array &input : inputs) {
    const EwParameter &parameter =
        function.signature.arguments[arguments.size()];
    arguments.push_back(std::move(input).moveTo(parameter.place));
    (parameter.isStatic ? fixed : varying)
        .push_back(arguments.back().getTensor());
  }
  EwBinding *created = nullptr;
  throwIfFailed(
      ewBindingCreate(&function, fixed.data(), fixed.size(), &created));
  binding.reset(created);
}

std::vector<io::Array> Runner::call() {
  std::vector<EwTensor> results(numResults);

  throwIfFailed(ewBindingCall(binding.get(), varying.data(), varying.size(),
                              results.data(), results.size(), &stats));
  prepareTime += std::chrono::nanoseconds(stats.prepareNanoseconds);
  peakTempBytes = std::max(peakTempBytes, stats.peakTempBytes);
  return {results.begin(), results.end()};
}

Milliseconds Runner::timeCall() {
  Clock::time_point start = Clock::now();
  std::vector<io::Array> results = call();
  // The ranks must agree on how often they run.
  return std::chrono::nanoseconds(
      getMaximum(std::chrono::nanoseconds(Clock::now() - start).count()));
}

/// Returns further fields of JSON, if the call used a GPU.
static std::string describeGPUs(const EwCallStats &stats) {
  if (stats.gpu.kind == EW_CPU)
    return "";
  EwDeviceProperties properties;
  throwIfFailed(ewGetDeviceProperties(stats.gpu, &properties));
  return concat(R"(, "gpu": )", std::quoted(properties.name),
                R"(, "transfers": )", stats.numTransfers,
                R"(, "transferred_bytes": )", stats.transferredBytes);
}

/// Returns further fields of JSON, if there are several ranks.
static std::string describeRanks(const EwCallStats &stats) {
  if (getWorld().size == 1)
    return "";
  return concat(R"(, "ranks": )", getWorld().size, R"(, "received_bytes": )",
                getSum(stats.receivedBytes));
}

std::string Runner::benchmark(int runs, Milliseconds compileTime) {
  // The second call may still prepare.
  timeCall();
  for (Milliseconds total{}; total < kWarmUpTime;)
    total += timeCall();

  std::vector<Milliseconds> times;
  Milliseconds total{};
  while (runs ? std::ssize(times) < runs
              : times.size() < kMinDefaultRuns || total < kDefaultTime)
    total += times.emplace_back(timeCall());
  std::ranges::sort(times);
  Milliseconds median =
      (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;

  int64_t mostTempBytes = getMaximum(peakTempBytes);
  return concat(std::fixed, std::setprecision(6), R"({"compile_ms": )",
                compileTime.count(), R"(, "prepare_ms": )",
                Milliseconds(prepareTime).count(), R"(, "min_ms": )",
                times.front().count(), R"(, "median_ms": )", median.count(),
                R"(, "peak_temp_bytes": )", mostTempBytes, R"(, "runs": )",
                times.size(), R"(, "threads": )", ewGetNumThreads(),
                describeGPUs(stats), describeRanks(stats), "}");
}
