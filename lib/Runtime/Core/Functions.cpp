//===- Functions.cpp - The C API's calls and bindings ---------------------===//

#include "Call.h"
#include "StaticCache.h"
#include "Status.h"
#include "edgewise/Runtime/Shapes.h"

using namespace edgewise;
using namespace edgewise::runtime;

static void checkCount(const EwSignature &signature, const char *what,
                       size_t expected, size_t given) {
  if (given != expected)
    throw Error(EW_INVALID_ARGUMENT, "@", signature.name, " has ", expected,
                " ", what, ", but ", given, " were given");
}

static void checkTensor(const EwParameter &parameter, const EwTensor &tensor) {
  size_t bytes = getTensorBytes(tensor);
  if (tensor.dtype != parameter.dtype ||
      !fitsShape(getShape(parameter), getShape(tensor)))
    throw Error(EW_INVALID_ARGUMENT, "expected ",
                ewDTypeGetName(parameter.dtype), " of shape ",
                formatShape(getShape(parameter)), ", but got ",
                ewDTypeGetName(tensor.dtype), " of shape ",
                formatShape(getShape(tensor)));
  if (tensor.place != parameter.place)
    throw Error(EW_INVALID_ARGUMENT, "expected data on ",
                formatPlace(parameter.place), ", but it is on ",
                formatPlace(tensor.place));
  if (bytes && !tensor.data && parameter.role != EW_SHAPE_ONLY)
    throw Error(EW_INVALID_ARGUMENT, "its data is null");
  if (reinterpret_cast<uintptr_t>(tensor.data) % ewDTypeGetSize(tensor.dtype))
    throw Error(EW_INVALID_ARGUMENT, "its data is not aligned to ",
                ewDTypeGetSize(tensor.dtype), " bytes");
}

/// `what` is "argument" or "result".
static void checkTensor(const EwSignature &signature, const char *what,
                        size_t index, const EwParameter &parameter,
                        const EwTensor &tensor) {
  try {
    checkTensor(parameter, tensor);
  } catch (const Error &error) {
    throw Error(error.getStatus(), what, " ", index, " of @", signature.name,
                ": ", error.what());
  }
}

static void checkArgument(const EwSignature &signature, size_t index,
                          const EwTensor &tensor) {
  checkTensor(signature, "argument", index, signature.arguments[index], tensor);
}

/// Checks `given` against the static or the other parameters, and copies them
/// to their places in `arguments`.
static void placeArguments(const EwSignature &signature, bool isStatic,
                           std::span<const EwTensor> given,
                           std::span<EwTensor> arguments) {
  std::span parameters(signature.arguments, signature.numArguments);
  checkCount(signature,
             isStatic ? "static arguments" : "arguments that are not static",
             std::ranges::count(parameters, isStatic, &EwParameter::isStatic),
             given.size());
  auto next = given.begin();
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].isStatic != isStatic)
      continue;
    checkArgument(signature, index, *next);
    arguments[index] = *next++;
  }
}

static void run(const EwFunction &function, StaticCache *cache,
                const EwTensor *arguments, std::span<EwTensor> results,
                EwCallStats *stats) {
  checkCount(function.signature, "results", function.signature.numResults,
             results.size());
  EwCallStats measured = Call(cache).run(function, arguments, results.data());
  if (stats)
    *stats = measured;
}

/// Throws if `result`, which is at `position`, overlaps any of `others`.
static void checkApart(const EwTensor &result, size_t position,
                       const char *noun, std::span<const EwTensor> others) {
  auto begin = reinterpret_cast<uintptr_t>(result.data);
  for (const EwTensor &other : others)
    if (auto first = reinterpret_cast<uintptr_t>(other.data);
        first && other.place == result.place &&
        std::max(begin, first) < std::min(begin + getTensorBytes(result),
                                          first + getTensorBytes(other)))
      throw Error(EW_INVALID_ARGUMENT, "result ", position, " overlaps ", noun,
                  " ", &other - others.data(), ", but needs its own memory");
}

/// Like `run`, into the caller's tensors.
static void run(const EwFunction &function, StaticCache *cache,
                const EwTensor *arguments, std::span<const EwTensor> results,
                EwCallStats *stats) {
  const EwSignature &signature = function.signature;
  checkCount(signature, "results", signature.numResults, results.size());
  for (size_t index = 0; index < results.size(); ++index) {
    checkTensor(signature, "result", index, signature.results[index],
                results[index]);
    checkApart(results[index], index, "result", results.first(index));
    checkApart(results[index], index, "argument",
               {arguments, signature.numArguments});
  }
  EwCallStats measured = Call(cache).runInto(function, arguments, results);
  if (stats)
    *stats = measured;
}

template <typename Result>
static EwStatus call(const EwFunction &function,
                     std::span<const EwTensor> arguments,
                     std::span<Result> results, EwCallStats *stats) {
  return catchErrors([&] {
    const EwSignature &signature = function.signature;
    checkCount(signature, "arguments", signature.numArguments,
               arguments.size());
    for (size_t index = 0; index < arguments.size(); ++index)
      checkArgument(signature, index, arguments[index]);
    run(function, /*cache=*/nullptr, arguments.data(), results, stats);
  });
}

EwStatus ewCall(const EwFunction *function, const EwTensor *arguments,
                size_t numArguments, EwTensor *results, size_t numResults,
                EwCallStats *stats) {
  return call(*function, {arguments, numArguments},
              std::span(results, numResults), stats);
}

EwStatus ewCallInto(const EwFunction *function, const EwTensor *arguments,
                    size_t numArguments, const EwTensor *results,
                    size_t numResults, EwCallStats *stats) {
  return call(*function, {arguments, numArguments},
              std::span(results, numResults), stats);
}

//===----------------------------------------------------------------------===//
// Bindings
//===----------------------------------------------------------------------===//

struct EwBinding {
  const EwFunction *function;
  /// All arguments, with the static ones filled in.
  std::vector<EwTensor> arguments;
  StaticCache cache;
};

EwStatus ewBindingCreate(const EwFunction *function,
                         const EwTensor *staticArguments,
                         size_t numStaticArguments, EwBinding **binding) {
  return catchErrors([&] {
    std::vector<EwTensor> arguments(function->signature.numArguments);
    placeArguments(function->signature, /*isStatic=*/true,
                   {staticArguments, numStaticArguments}, arguments);
    *binding = new EwBinding{function, std::move(arguments), {}};
  });
}

void ewBindingShareGraphs(EwBinding *binding) {
  binding->cache.sharesGraphs = true;
}

EwStatus ewBindingAssume(EwBinding *binding, size_t number,
                         const EwIndexFacts *facts) {
  return catchErrors([&] {
    const EwSignature &signature = binding->function->signature;
    size_t count = 0;
    for (size_t index = 0; index < signature.numArguments; ++index) {
      if (!signature.arguments[index].isStatic || count++ != number)
        continue;
      const EwTensor &tensor = binding->arguments[index];
      binding->cache.facts[{tensor.data, getTensorBytes(tensor)}] = *facts;
      return;
    }
    throw Error(EW_INVALID_ARGUMENT, "there is no static argument ", number,
                ": @", signature.name, " has ", count);
  });
}

template <typename Result>
static EwStatus call(EwBinding &binding, std::span<const EwTensor> arguments,
                     std::span<Result> results, EwCallStats *stats) {
  return catchErrors([&] {
    std::vector<EwTensor> all = binding.arguments;
    placeArguments(binding.function->signature, /*isStatic=*/false, arguments,
                   all);
    run(*binding.function, &binding.cache, all.data(), results, stats);
  });
}

EwStatus ewBindingCall(EwBinding *binding, const EwTensor *arguments,
                       size_t numArguments, EwTensor *results,
                       size_t numResults, EwCallStats *stats) {
  return call(*binding, {arguments, numArguments},
              std::span(results, numResults), stats);
}

EwStatus ewBindingCallInto(EwBinding *binding, const EwTensor *arguments,
                           size_t numArguments, const EwTensor *results,
                           size_t numResults, EwCallStats *stats) {
  return call(*binding, {arguments, numArguments},
              std::span(results, numResults), stats);
}

void ewBindingDestroy(EwBinding *binding) { delete binding; }
