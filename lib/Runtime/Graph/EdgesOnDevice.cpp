//===- EdgesOnDevice.cpp - The C API's edges on a GPU ---------------------===//

#include "RadixSort.h"
#include "Runtime/Core/Status.h"
#include "edgewise/Runtime/Shapes.h"

using namespace edgewise;
using namespace edgewise::runtime;

/// Checks both ends, and lets this thread's work read them.
static std::array<EwrtIndices, 2> getEnds(const EwTensor *ends) {
  std::array<EwrtIndices, 2> indices;
  for (size_t number = 0; number < indices.size(); ++number) {
    const EwTensor &end = ends[number];
    const char *name = number ? "dst" : "src";
    size_t bytes = getTensorBytes(end);
    if (end.rank != 1 || (end.dtype != EW_I32 && end.dtype != EW_I64))
      throw Error(EW_INVALID_ARGUMENT, name, " is ", ewDTypeGetName(end.dtype),
                  " of shape ", formatShape(getShape(end)),
                  ", but must be a vector of i32 or i64");
    if (end.shape[0] != ends->shape[0] || end.place != ends->place)
      throw Error(EW_INVALID_ARGUMENT, "src has ", ends->shape[0],
                  " indices on ", formatPlace(ends->place), ", but dst has ",
                  end.shape[0], " on ", formatPlace(end.place));
    auto elementBytes = static_cast<int64_t>(ewDTypeGetSize(end.dtype));
    if (bytes &&
        (!end.data || reinterpret_cast<uintptr_t>(end.data) % elementBytes))
      throw Error(EW_INVALID_ARGUMENT, "the data of ", name,
                  " is null, or not aligned to ", elementBytes, " bytes");
    getAccelerator(end.place).acquire(end.data);
    indices[number] = {end.data, end.shape[0], elementBytes,
                       0,        name,         end.place};
  }
  return indices;
}

namespace {
/// A vector that becomes the caller's if all goes well.
template <typename T>
class NewVector {
public:
  /// It is empty unless it `isWanted`.
  NewVector(Accelerator &gpu, int64_t size, bool isWanted = true)
      : memory(isWanted ? allocateOn<T>(gpu, size, Lifetime::BeyondCall)
                        : nullptr),
        size(isWanted ? size : 0), place(gpu.getPlace()) {}

  EwrtSpan<T> get() const { return {memory.get(), size}; }
  EwTensor release() {
    return {
        memory.release(), sizeof(T) == 4 ? EW_I32 : EW_I64, 1, {size}, place};
  }

private:
  DeviceBuffer<T> memory;
  int64_t size;
  EwPlace place;
};
} // namespace

EwStatus ewEdgesSurvey(const EwTensor *ends, EwEdgeSurvey *survey,
                       EwTensor *copies) {
  return catchErrors([&] {
    auto [sources, destinations] = getEnds(ends);
    Accelerator &gpu = getAccelerator(sources.place);
    NewVector<uint32_t> src(gpu, sources.size, copies),
        dst(gpu, sources.size, copies);
    *survey = gpu.survey(sources, destinations, {src.get(), dst.get()});
    if (!copies)
      return;
    copies[0] = src.release();
    copies[1] = dst.release();
  });
}

EwStatus ewEdgesReplaceLoops(const EwTensor *ends, int64_t numLoops,
                             int64_t numNewLoops, EwTensor *results,
                             EwTensor *origins) {
  return catchErrors([&] {
    auto [sources, destinations] = getEnds(ends);
    int64_t numEdges = sources.size, numKept = numEdges - numLoops;
    if (ends[0].dtype != EW_I32 || ends[1].dtype != EW_I32)
      throw Error(EW_INVALID_ARGUMENT, "an end is of i64, but must be of i32");
    if (numLoops < 0 || numKept < 0 || numNewLoops < 0 ||
        numNewLoops > INT32_MAX || numEdges > UINT32_MAX)
      throw Error(EW_INVALID_ARGUMENT, "cannot replace ", numLoops,
                  " loops among ", numEdges, " edges by ", numNewLoops,
                  "; there may be ", UINT32_MAX, " edges and ", INT32_MAX,
                  " nodes");
    Accelerator &gpu = getAccelerator(sources.place);
    gpu.refuseCapture("replaces loops; keep the graph, and call once before "
                      "capturing");
    Window from(sources.data, numEdges, sizeof(int32_t)),
        to(destinations.data, numEdges, sizeof(int32_t));

    // A stable sort puts the loops last.
    AllocationTracker allocations;
    ScratchList order(gpu, allocations, numLoops ? numEdges : 0);
    if (numLoops) {
      ScratchList marks(gpu, allocations, numEdges);
      ScratchList sorted(gpu, allocations, numEdges);
      gpu.launchOwn("mark_loops", numEdges, from, to, marks.get());
      radixSort(gpu, allocations, marks.getWords(), 2, sorted, order);
    }

    int64_t size = numKept + numNewLoops;
    NewVector<uint32_t> src(gpu, size), dst(gpu, size);
    NewVector<int64_t> positions(gpu, size, origins);
    gpu.launchOwn("replace_loops", size, from, to, order.get(), numKept,
                  src.get(), dst.get(), positions.get());
    if (origins && numLoops && numNewLoops)
      gpu.launchOwn("find_last_loops", numLoops, from, order.get(), numKept,
                    positions.get());
    gpu.endCall();
    results[0] = src.release();
    results[1] = dst.release();
    if (origins)
      *origins = positions.release();
  });
}
