//===- Runtime.cpp - C API of the Edgewise runtime ------------------------===//

#include "Call.h"
#include "Interrupt.h"
#include "StaticCache.h"
#include "Status.h"
#include "ThreadPool.h"
#include "edgewise/Runtime/Shapes.h"

using namespace edgewise;
using namespace edgewise::runtime;

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

EwStatus ewPlaceParse(const char *text, EwPlace *place) {
  return catchErrors([&] {
    std::optional<EwPlace> parsed = parsePlace(text);
    if (!parsed)
      throw Error(EW_INVALID_ARGUMENT, describeBadPlace(text));
    *place = *parsed;
  });
}

EwStatus ewGetPlaces(const char *type, int64_t count, EwPlaces *places) {
  return catchErrors([&] { *places = getPlaces(type, count); });
}

EwStatus ewGetDeviceProperties(EwPlace place, EwDeviceProperties *properties) {
  return catchErrors([&] { *properties = getDevice(place).getProperties(); });
}

EwStatus ewSetStream(EwPlace place, void *const *stream) {
  return catchErrors([&] {
    getDevice(place).setStream(stream ? std::optional(*stream) : std::nullopt);
  });
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

namespace {
struct DTypeInfo {
  const char *name;
  size_t size;
};
} // namespace

static DTypeInfo getInfo(EwDType dtype) {
  switch (dtype) {
  case EW_F16:
    return {"f16", 2};
  case EW_BF16:
    return {"bf16", 2};
  case EW_F32:
    return {"f32", 4};
  case EW_F64:
    return {"f64", 8};
  case EW_I32:
    return {"i32", 4};
  case EW_I64:
    return {"i64", 8};
  case EW_BOOL:
    return {"i1", 1};
  case EW_I8:
    return {"i8", 1};
  case EW_UI8:
    return {"ui8", 1};
  case EW_I16:
    return {"i16", 2};
  }
  return {nullptr, 0};
}

const char *ewDTypeGetName(EwDType dtype) { return getInfo(dtype).name; }

size_t ewDTypeGetSize(EwDType dtype) { return getInfo(dtype).size; }

EwStatus ewTensorAllocate(EwTensor *tensor) {
  return catchErrors([&] {
    tensor->data = getDevice(tensor->place).allocate(getTensorBytes(*tensor));
  });
}

void ewTensorFree(EwTensor *tensor) {
  if (tensor->data)
    catchErrors([&] { getDevice(tensor->place).deallocate(tensor->data); });
  tensor->data = nullptr;
}

EwStatus ewTensorCopy(const EwTensor *source, const EwTensor *target) {
  return catchErrors([&] {
    size_t bytes = getTensorBytes(*source);
    if (getTensorBytes(*target) != bytes || source->dtype != target->dtype ||
        !std::ranges::equal(getShape(*source), getShape(*target)))
      throw Error(EW_INVALID_ARGUMENT, "cannot copy ",
                  ewDTypeGetName(source->dtype), " of shape ",
                  formatShape(getShape(*source)), " to ",
                  ewDTypeGetName(target->dtype), " of shape ",
                  formatShape(getShape(*target)));
    if (bytes && (!source->data || !target->data))
      throw Error(EW_INVALID_ARGUMENT,
                  "cannot copy a tensor whose data is null");
    Device &device = getDevice(target->place);
    transfer(device, target->data, getDevice(source->place), source->data,
             bytes);
    device.synchronize();
  });
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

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

static void checkArgument(const EwSignature &signature, size_t index,
                          const EwTensor &tensor) {
  try {
    checkTensor(signature.arguments[index], tensor);
  } catch (const Error &error) {
    throw Error(error.getStatus(), "argument ", index, " of @", signature.name,
                ": ", error.what());
  }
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

EwStatus ewCall(const EwFunction *function, const EwTensor *arguments,
                size_t numArguments, EwTensor *results, size_t numResults,
                EwCallStats *stats) {
  return catchErrors([&] {
    const EwSignature &signature = function->signature;
    checkCount(signature, "arguments", signature.numArguments, numArguments);
    for (size_t index = 0; index < numArguments; ++index)
      checkArgument(signature, index, arguments[index]);
    run(*function, /*cache=*/nullptr, arguments, {results, numResults}, stats);
  });
}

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

EwStatus ewBindingCall(EwBinding *binding, const EwTensor *arguments,
                       size_t numArguments, EwTensor *results,
                       size_t numResults, EwCallStats *stats) {
  return catchErrors([&] {
    std::vector<EwTensor> all = binding->arguments;
    placeArguments(binding->function->signature, /*isStatic=*/false,
                   {arguments, numArguments}, all);
    run(*binding->function, &binding->cache, all.data(), {results, numResults},
        stats);
  });
}

void ewBindingDestroy(EwBinding *binding) { delete binding; }

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

void ewBorrowThreads(EwTeam team) { borrowThreads(team); }

void ewSetInterruptCheck(EwInterruptCheck check, void *context) {
  setInterruptCheck(check, context);
}

EwStatus ewSetNumThreads(int32_t count) {
  return catchErrors([&] {
    if (count < 0 || count > EW_MAX_THREADS)
      throw Error(EW_INVALID_ARGUMENT, "cannot use ", count,
                  " threads; the number must be between 1 and ", EW_MAX_THREADS,
                  ", or 0 for all cores");
    setNumThreads(count);
  });
}

int32_t ewGetNumThreads() { return static_cast<int32_t>(getNumThreads()); }
