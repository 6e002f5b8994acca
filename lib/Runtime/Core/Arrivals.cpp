//===- Arrivals.cpp - Arrays whose rows are on their way ------------------===//

#include "Arrivals.h"
#include "ThreadPool.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>
#include <utility>

using namespace edgewise;
using namespace edgewise::runtime;

static thread_local std::vector<EwArrival> expected;

static double getCopyCycles(int64_t bytes) {
  return 4 + static_cast<double>(bytes) / 8;
}

uintptr_t Arrival::getAddressOfOwn() const {
  return layout.own ? reinterpret_cast<uintptr_t>(layout.own) -
                          layout.firstOwn * layout.rowBytes
                    : reinterpret_cast<uintptr_t>(layout.data);
}

void Arrival::copyRows(std::span<const uint32_t> rows) const {
  if (!layout.own)
    return;
  int64_t bytes = layout.rowBytes;
  parallelForRanges(
      std::ssize(rows), getCopyCycles(bytes), [&](int64_t begin, int64_t end) {
        for (int64_t row : rows.subspan(begin, end - begin))
          std::copy_n(layout.own + (row - layout.firstOwn) * bytes, bytes,
                      layout.data + row * bytes);
      });
}

void Arrival::wait() {
  if (waiter)
    std::exchange(waiter, nullptr)();
}

void Arrival::complete() {
  if (const char *own = layout.own) {
    int64_t bytes = layout.rowBytes;
    parallelForRanges(
        layout.numOwn, getCopyCycles(bytes), [&](int64_t begin, int64_t end) {
          std::copy(own + begin * bytes, own + end * bytes,
                    layout.data + (layout.firstOwn + begin) * bytes);
        });
  }
  wait();
  layout.own = nullptr;
}

void Arrivals::expect(std::span<const EwArrival> arrivals) {
  for (const EwArrival &arrival : arrivals)
    if (!arrival.wait || arrival.rowBytes < 0 || arrival.firstOwn < 0 ||
        arrival.numOwn < 0 || arrival.firstOwn > arrival.numRows ||
        arrival.numOwn > arrival.numRows - arrival.firstOwn)
      throw Error(EW_INVALID_ARGUMENT, "arrival ", &arrival - arrivals.data(),
                  " needs a wait function, and its own rows among its ",
                  arrival.numRows);
  expected.assign(arrivals.begin(), arrivals.end());
}

void Arrivals::addExpected() {
  for (const EwArrival &given : std::exchange(expected, {}))
    add({{static_cast<char *>(given.data), given.numRows, given.rowBytes,
          given.firstOwn, given.numOwn, static_cast<const char *>(given.own)},
         [given] {
           if (!given.wait(given.context))
             throw Error(EW_SYSTEM_ERROR,
                         "the rows of other ranks have not arrived");
         }});
}

Arrival *Arrivals::find(const void *data) {
  for (Arrival &arrival : arrivals)
    if (arrival.getLayout().data == data && !arrival.isComplete())
      return &arrival;
  return nullptr;
}

void Arrivals::free(void *data) {
  if (arrivals.empty())
    return allocations.deallocate(data);
  arrivals.remove_if([&](const Arrival &arrival) {
    return arrival.getLayout().data == data || arrival.isComplete();
  });
  unfreed.push_back(data);
  std::erase_if(unfreed, [&](void *buffer) {
    if (std::ranges::count(arrivals, buffer, [](const Arrival &arrival) {
          return arrival.getLayout().own;
        }))
      return false;
    allocations.deallocate(buffer);
    return true;
  });
}
