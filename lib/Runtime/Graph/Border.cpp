//===- Border.cpp - The rows that need other ranks ------------------------===//

#include "Border.h"
#include "Runtime/Core/Interrupt.h"

#include <algorithm>

using namespace edgewise::runtime;

Border::Border(const Grouping &grouping, int64_t firstOwn, int64_t numOwn)
    : firstOwn(firstOwn), numOwn(numOwn), marks(grouping.getNumRows()) {
  auto isOwn = [&](int64_t source) {
    return source >= firstOwn && source < firstOwn + numOwn;
  };
  const uint32_t *offsets = grouping.getOffsets().data,
                 *all = grouping.getEdges().sources.data;
  std::vector<bool> isRead(numOwn);
  for (int64_t row = 0; row < grouping.getNumRows(); ++row) {
    checkInterrupt();
    std::span sources(all + offsets[row], all + offsets[row + 1]);
    if (std::ssize(sources) <= kPartLength &&
        std::ranges::all_of(sources, isOwn)) {
      numInnerEdges += std::ssize(sources);
      continue;
    }
    marks[row] = true;
    for (int64_t source : sources)
      if (isOwn(source))
        isRead[source - firstOwn] = true;
  }
  for (int64_t row = 0; row < numOwn; ++row)
    if (isRead[row])
      ownSources.push_back(firstOwn + row);
}
