//===- Arrivals.h - Arrays whose rows are on their way ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_ARRIVALS_H
#define EDGEWISE_LIB_RUNTIME_CORE_ARRIVALS_H

#include "AllocationTracker.h"

#include <functional>
#include <list>

namespace edgewise::runtime {

/// An array of a rank's own rows and those of other ranks. At first it has
/// neither: the former lie elsewhere, and the latter are on their way.
class Arrival {
public:
  /// As in `EwArrival`.
  struct Layout {
    char *data;
    int64_t numRows, rowBytes, firstOwn, numOwn;
    const char *own;
  };

  Arrival(Layout layout, std::function<void()> waiter)
      : layout(layout), waiter(std::move(waiter)) {}

  const Layout &getLayout() const { return layout; }
  bool isComplete() const { return !layout.own && !waiter; }

  /// Returns an address that stands for `data` when only own rows are read.
  uintptr_t getAddressOfOwn() const;

  /// Puts those of the own rows in place that have these numbers in `data`.
  void copyRows(std::span<const uint32_t> rows) const;
  /// Puts the rows of other ranks in place.
  void wait();
  /// Puts all rows in place.
  void complete();

private:
  Layout layout;
  std::function<void()> waiter;
};

/// Those of one call.
class Arrivals {
public:
  explicit Arrivals(AllocationTracker &allocations)
      : allocations(allocations) {}

  /// Implements `ewExpectArrivals`.
  static void expect(std::span<const EwArrival> arrivals);
  /// Takes what this thread expects.
  void addExpected();
  void add(Arrival arrival) { arrivals.push_back(std::move(arrival)); }

  /// Returns null unless the array at `data` is still incomplete.
  Arrival *find(const void *data);

  /// Frees a buffer of the call, as soon as no arrival has its own rows there.
  void free(void *data);

private:
  AllocationTracker &allocations;
  std::list<Arrival> arrivals;
  std::vector<void *> unfreed;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_ARRIVALS_H
