//===- Accelerator.cpp - Indices and slices on a GPU ----------------------===//

#include "Accelerator.h"

#include "Runtime/Graph/Indices.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

/// Each thread of a survey ends with atomics, so it should read a few indices.
constexpr int64_t kIndicesPerThread = 32;

Accelerator::Survey Accelerator::survey(const EwrtIndices &indices) {
  // All three start as -1, which is also the largest unsigned number.
  std::array<int64_t, 3> found = {-1, -1, -1};
  if (indices.size > 0) {
    auto memory = allocateOn<decltype(found)>(*this, 1);
    fill(memory.get(), 0xFF, sizeof found);
    launchOwn("survey", indices.size / kIndicesPerThread, getWords(indices),
              indices.size, indices.bound, memory.get());
    found = read(memory.get());
  }
  return {found[0], found[1], found[2] == -1};
}

void Accelerator::checkRange(const EwrtIndices &indices) {
  int64_t position = survey(indices).firstInvalid;
  if (position >= 0)
    throwOutOfRange(indices, position,
                    visit(indices, [&](const auto *data) -> int64_t {
                      return read(data + position);
                    }));
}

namespace {
/// An axis of a copy.
struct Axis {
  int64_t extent;
  int64_t sourceStride;
  int64_t targetStride;
};
} // namespace

/// Returns the axes from the inside out, merged where they can be. The first
/// is contiguous, and all count bytes.
static std::vector<Axis> getAxes(const StridedCopy &copy) {
  std::vector<Axis> axes = {{copy.elementBytes, 1, 1}};
  for (size_t own = copy.shape.size(); own-- > 0;) {
    Axis axis = {copy.shape[own], copy.sourceStrides[own] * copy.elementBytes,
                 copy.targetStrides[own] * copy.elementBytes};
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

void Accelerator::copy(const StridedCopy &copy) {
  if (std::ranges::count(copy.shape, 0))
    return;
  std::vector<Axis> axes = getAxes(copy);
  if (axes.size() == 1)
    return copyFrom(copy.target, *this, copy.source, axes[0].extent);

  // The kernel moves single bytes, or words if the elements are made of them.
  int64_t unit = copy.elementBytes % 4 ? 1 : 4;
  axes[0].extent /= unit;
  int64_t size = axes[0].extent;
  for (Axis &axis : std::span(axes).subspan(1)) {
    size *= axis.extent;
    axis.sourceStride /= unit;
    axis.targetStride /= unit;
  }
  auto table = allocateOn<Axis>(*this, axes.size());
  copyFrom(table.get(), getHost(), axes.data(), std::span(axes).size_bytes());

  // A slice may start anywhere, but a kernel's arrays are aligned.
  auto align = [&](const char *address) {
    int64_t excess = std::bit_cast<int64_t>(address) % kEwrtDeviceAlignment;
    return std::array{std::bit_cast<int64_t>(address) - excess, size,
                      excess / unit};
  };
  launchOwn("copy", size, align(copy.source), align(copy.target), unit > 1,
            size, table.get(), axes.size());
}
