//===- Accelerator.cpp - Indices and slices on a GPU ----------------------===//

#include "Accelerator.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

Accelerator &runtime::getAccelerator(EwPlace place) {
  Device &device = getDevice(place);
  if (place == kHost)
    throw Error(EW_INVALID_ARGUMENT, "the place is cpu, but must be a GPU");
  return static_cast<Accelerator &>(device);
}

CallerSettings &Accelerator::getSettings() {
  // Not a map, which would be gone while the process exits.
  static thread_local std::array<CallerSettings, kMaxAccelerators> settings;
  return settings[getPlace().index];
}

//===----------------------------------------------------------------------===//
// Surveys
//===----------------------------------------------------------------------===//

/// Each warp of a survey ends with atomics, so there should not be too many.
constexpr int64_t kIndicesPerThread = 4, kMaxSurveyThreads = 1 << 16;

namespace {
/// What `Survey.mlir` finds. All starts as 0, and is raised or added to.
struct Findings {
  struct End {
    /// With the sign bit flipped, and the lowest also inverted.
    uint64_t highest, lowest;
    uint64_t descends;
    std::array<uint64_t, 2> fingerprint;
  };
  std::array<End, 2> ends;
  int64_t numLoops;
};
} // namespace

EwEdgeSurvey Accelerator::survey(const EwrtIndices &sources,
                                 const EwrtIndices &destinations,
                                 std::array<EwrtSpan<uint32_t>, 2> copies) {
  if (sources.size == 0)
    return {{{0, -1, true}, {0, -1, true}}};
  refuseCapture("checks indices, as it does with those that are new to it; "
                "keep the graph or a binding, and call once before capturing");
  auto memory = allocateOn<Findings>(*this, 1);
  fill(memory.get(), 0, sizeof(Findings));
  auto view = [](const EwrtIndices &end) {
    return Window(end.data, getWords(end).words.size, sizeof(uint32_t));
  };
  launchOwn(
      "survey", std::min(sources.size / kIndicesPerThread, kMaxSurveyThreads),
      view(sources), getWords(sources).stride, copies[0], view(destinations),
      getWords(destinations).stride, copies[1], sources.size, memory.get());

  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  Findings found = read(memory.get());
  EwEdgeSurvey result = {.numLoops = found.numLoops};
  for (size_t end = 0; end < found.ends.size(); ++end) {
    const Findings::End &own = found.ends[end];
    result.facts[end] = {static_cast<int64_t>(~own.lowest ^ kSignBit),
                         static_cast<int64_t>(own.highest ^ kSignBit),
                         !own.descends};
    std::ranges::copy(own.fingerprint, result.fingerprints[end]);
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// As many as `Copy.mlir` takes.
constexpr size_t kNumCopiedAxes = 4;

namespace {
/// An axis of a copy.
struct Axis {
  int64_t extent = 1;
  int64_t sourceStride = 0;
  int64_t targetStride = 0;
};
} // namespace

/// Returns the axes from the inside out, merged where they can be. The first
/// is contiguous, and all count `unit`s of bytes.
static std::vector<Axis> getAxes(const StridedCopy &copy, int64_t unit) {
  int64_t scale = copy.elementBytes / unit;
  std::vector<Axis> axes = {{scale, 1, 1}};
  for (size_t own = copy.shape.size(); own-- > 0;) {
    Axis axis = {copy.shape[own], copy.sourceStrides[own] * scale,
                 copy.targetStrides[own] * scale};
    Axis &inner = axes.back();
    if (axis.extent == 1 ||
        (axis.sourceStride == inner.extent * inner.sourceStride &&
         axis.targetStride == inner.extent * inner.targetStride))
      inner.extent *= axis.extent;
    else
      axes.push_back(axis);
  }
  return axes;
}

static void copyAlong(Accelerator &gpu, std::vector<Axis> axes, int64_t unit,
                      const char *source, char *target) {
  if (axes.size() > kNumCopiedAxes) {
    auto shortest = std::ranges::min_element(axes, {}, &Axis::extent);
    Axis axis = *shortest;
    axes.erase(shortest);
    for (int64_t step = 0; step < axis.extent; ++step)
      copyAlong(gpu, axes, unit, source + step * axis.sourceStride * unit,
                target + step * axis.targetStride * unit);
    return;
  }
  // With negative strides, the first element is not the lowest.
  int64_t size = 1, lowest = 0;
  for (const Axis &axis : axes) {
    size *= axis.extent;
    lowest += std::min<int64_t>((axis.extent - 1) * axis.sourceStride, 0);
  }
  Window from(source + lowest * unit, size, unit);
  from.offset -= lowest;
  axes.resize(kNumCopiedAxes);
  gpu.launchOwn("copy", size, from, Window(target, size, unit), unit > 1, size,
                axes[0], axes[1], axes[2], axes[3]);
}

void Accelerator::copy(const StridedCopy &copy) {
  if (std::ranges::count(copy.shape, 0))
    return;
  // The kernel moves single bytes, or words if the elements are made of them.
  int64_t unit = copy.elementBytes % 4 ? 1 : 4;
  std::vector<Axis> axes = getAxes(copy, unit);
  if (axes.size() == 1)
    return copyFrom(copy.target, *this, copy.source, axes[0].extent * unit);
  copyAlong(*this, std::move(axes), unit, copy.source, copy.target);
}
