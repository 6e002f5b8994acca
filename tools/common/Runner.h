//===- Runner.h - Calling and timing a compiled function --------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_RUNNER_H
#define EDGEWISE_TOOLS_COMMON_RUNNER_H

#include "edgewise/IO/Array.h"

#include <chrono>
#include <memory>
#include <vector>

namespace edgewise {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

/// A function with all its arguments, the static ones bound.
class Runner {
public:
  /// Moves each input to its argument's place. The function must outlive the
  /// runner.
  Runner(const EwFunction &function, std::vector<io::Array> inputs);

  std::vector<io::Array> call();

  /// Warms up, then times `runs` calls or, if that is 0, as many as fit half a
  /// second. Returns the figures as a line of JSON.
  std::string benchmark(int runs, Milliseconds compileTime);

private:
  Milliseconds timeCall();

  size_t numResults;
  std::vector<io::Array> arguments;
  std::vector<EwTensor> varying;
  std::unique_ptr<EwBinding, decltype(&ewBindingDestroy)> binding{
      nullptr, ewBindingDestroy};
  /// Over all calls so far.
  std::chrono::nanoseconds prepareTime{};
  int64_t peakTempBytes = 0;
  /// Of the latest call.
  EwCallStats stats = {};
};

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_RUNNER_H
