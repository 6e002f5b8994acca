//===- ParallelDo.cpp - Running a function on several places --------------===//
//
// Each part is a call of its own, on a thread of its own. The pool's workers
// would not do: a part may wait for a GPU, and there may be more parts than
// workers.
//
//===----------------------------------------------------------------------===//

#include "ParallelDo.h"

#include "Call.h"
#include "Interrupt.h"
#include "Memory.h"
#include "Status.h"
#include "ThreadPool.h"
#include "edgewise/Runtime/Shapes.h"

#include <cstring>
#include <future>

using namespace edgewise;
using namespace edgewise::runtime;

constexpr int64_t kMaxParts = 1 << 16;

/// A body reads its own types, so only the size of the elements matters.
static EwDType getStandInType(const EwrtArray &array) {
  return array.elementBytes == 1   ? EW_I8
         : array.elementBytes == 2 ? EW_I16
         : array.elementBytes == 4 ? EW_I32
                                   : EW_I64;
}

namespace {
/// The call of the body on one place.
class Part {
public:
  Part() = default;
  Part(const Part &) = delete;
  Part &operator=(const Part &) = delete;
  ~Part() {
    for (EwTensor &result : results)
      ewTensorFree(&result);
  }

  void run(const EwrtParallelDo &work, const EwFunction &body, int64_t number);

  std::vector<EwTensor> results;
  EwCallStats stats = {};
  std::exception_ptr failure;
};
} // namespace

void Part::run(const EwrtParallelDo &work, const EwFunction &body,
               int64_t number) {
  std::vector<EwTensor> arguments;
  for (const EwrtArray &array :
       std::span(work.arguments.data, work.arguments.size)) {
    EwTensor &tensor =
        arguments.emplace_back(getTensor(array, getStandInType(array)));
    if (std::ssize(arguments) > work.numSplit)
      continue;
    int64_t begin = getPartBegin(array.shape[0], number, work.numPlaces);
    tensor.shape[0] =
        getPartBegin(array.shape[0], number + 1, work.numPlaces) - begin;
    tensor.data = array.data + begin * getRowBytes(tensor);
  }
  results.resize(body.signature.numResults);

  bool isCPU = work.kind == EW_CPU;
  EwPlace place = {static_cast<EwPlaceKind>(work.kind),
                   isCPU ? 0 : static_cast<int32_t>(number)};
  std::string where =
      concat(work.where, ": in part ", number, ", on ", formatPlace(place));
  // Once there is a part for each core, the pool would only fight them.
  RunAlone alone(isCPU && work.numPlaces >= getNumThreads());
  locateErrors(where.c_str(), [&] {
    stats = Call(/*cache=*/nullptr, place.index)
                .run(body, arguments.data(), results.data());
  });
}

/// Gives result `index` of `work` the rows of all the parts.
static void join(Call &call, const EwrtParallelDo &work,
                 std::span<const Part> parts, int64_t index) {
  EwrtArray &joined = work.results.data[index];
  const EwTensor &first = parts.front().results[index];
  std::ranges::copy(getShape(first), joined.shape);
  joined.shape[0] = 0;
  for (const Part &part : parts) {
    const EwTensor &own = part.results[index];
    if (!std::ranges::equal(getShape(own).subspan(1),
                            getShape(first).subspan(1)))
      throw Error(EW_INVALID_ARGUMENT, work.where, ": cannot join result ",
                  index, ": part 0 gives the shape ",
                  formatShape(getShape(first)), ", and part ",
                  &part - parts.data(), " gives ", formatShape(getShape(own)),
                  "; they may differ only in their rows");
    if (__builtin_add_overflow(joined.shape[0], own.shape[0], joined.shape))
      throw Error(EW_OUT_OF_MEMORY, work.where, ": result ", index,
                  " would have more than 2^63 rows");
  }

  char *next = joined.data =
      static_cast<char *>(call.getAllocations().allocate(getArrayBytes(
          std::span(joined.shape, joined.rank), joined.elementBytes)));
  for (const Part &part : parts) {
    const EwTensor &own = part.results[index];
    next = std::copy_n(static_cast<const char *>(own.data), getTensorBytes(own),
                       next);
  }
}

void runtime::parallelDo(Call &call, const EwrtParallelDo &work) {
  if (work.numPlaces > kMaxParts)
    throw Error(EW_INVALID_ARGUMENT, work.where, ": cannot run on ",
                work.numPlaces, " places; the limit is ", kMaxParts);
  std::vector<EwParameter> types;
  for (const EwrtArray &result :
       std::span(work.results.data, work.results.size))
    types.push_back({getStandInType(result),
                     static_cast<int32_t>(result.rank),
                     {},
                     /*isStatic=*/false,
                     kHost});
  EwFunction body = {{"", 0, nullptr, types.size(), types.data()}, work.body};

  std::vector<Part> parts(work.numPlaces);
  int64_t numThreads = std::min<int64_t>(work.numPlaces, EW_MAX_THREADS);
  std::atomic<bool> isCancelled = false;
  auto runParts = [&](int64_t first) {
    CancellationScope scope(isCancelled);
    for (int64_t part = first; part < work.numPlaces; part += numThreads) {
      try {
        parts[part].run(work, body, part);
      } catch (...) {
        parts[part].failure = std::current_exception();
      }
    }
  };
  {
    // Each waits for its thread when it is destroyed.
    std::vector<std::future<void>> threads;
    try {
      for (int64_t first = 0; first < numThreads; ++first)
        threads.push_back(std::async(std::launch::async, runParts, first));
      for (std::future<void> &thread : threads)
        while (thread.wait_for(std::chrono::milliseconds(50)) ==
               std::future_status::timeout)
          checkInterrupt();
    } catch (...) {
      isCancelled = true;
      throw;
    }
  }

  size_t temporaryBytes = 0, resultBytes = 0;
  for (const Part &part : parts) {
    if (part.failure)
      std::rethrow_exception(part.failure);
    call.countPart(part.stats);
    temporaryBytes += part.stats.peakTempBytes;
    for (const EwTensor &result : part.results)
      resultBytes += getTensorBytes(result);
  }
  call.getAllocations().countTransient(temporaryBytes + resultBytes);
  for (int64_t index = 0; index < work.results.size; ++index)
    join(call, work, parts, index);
}
