//===- Copy.cpp - Copying slices ------------------------------------------===//

#include "Copy.h"

#include "ThreadPool.h"

#include <cstring>

using namespace edgewise;

void runtime::copyStrided(const StridedCopy &copy) {
  auto [elementBytes, shape, source, sourceStrides, target, targetStrides] =
      copy;
  // Inner axes that are contiguous on both sides make one run.
  size_t rank = shape.size();
  int64_t runSize = 1;
  while (rank > 1 && sourceStrides[rank - 1] == runSize &&
         targetStrides[rank - 1] == runSize)
    runSize *= shape[--rank];
  int64_t numRuns = runSize > 0;
  for (int64_t extent : shape.first(rank))
    numRuns *= extent;

  int64_t runBytes = runSize * elementBytes;
  bool isContiguous =
      rank == 1 && *sourceStrides == runSize && *targetStrides == runSize;
  parallelForRanges(
      numRuns, 1 + static_cast<double>(runBytes) / 8,
      [&](int64_t begin, int64_t end) {
        if (isContiguous && begin < end) {
          std::memmove(target + begin * runBytes, source + begin * runBytes,
                       (end - begin) * runBytes);
          return;
        }
        for (int64_t run = begin; run < end; ++run) {
          int64_t from = 0, to = 0, rest = run;
          for (size_t axis = rank; axis-- > 0; rest /= shape[axis]) {
            from += rest % shape[axis] * sourceStrides[axis];
            to += rest % shape[axis] * targetStrides[axis];
          }
          std::memmove(target + to * elementBytes, source + from * elementBytes,
                       runBytes);
        }
      });
}
