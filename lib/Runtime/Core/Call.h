//===- Call.h - One call of a compiled function -----------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_CALL_H
#define EDGEWISE_LIB_RUNTIME_CORE_CALL_H

#include "Accelerator.h"
#include "AllocationTracker.h"
#include "Arrivals.h"
#include "StaticCache.h"
#include "Status.h"
#include "edgewise/Runtime/ABI.h"

#include <atomic>
#include <chrono>
#include <mutex>

namespace edgewise::runtime {

/// Owns everything that a running function holds.
class Call : public EwrtCall {
public:
  /// `cache` is null for a call without a binding. The function's `cuda:0` is
  /// the GPU `firstGPU`.
  explicit Call(StaticCache *cache = nullptr, int32_t firstGPU = 0)
      : EwrtCall{}, cache(cache), firstGPU(firstGPU) {
    arrivals.addExpected();
  }

  /// Runs `function` on arguments that match its signature.
  EwCallStats run(const EwFunction &function, const EwTensor *arguments,
                  EwTensor *results);
  /// Like that, into `targets`, which match it too.
  EwCallStats runInto(const EwFunction &function, const EwTensor *arguments,
                      std::span<const EwTensor> targets);

  /// Returns memory for the result at `position`: its target's, if that fits.
  void *allocateResult(size_t position, size_t bytes, Device &device);

  AllocationTracker &getAllocations() { return allocations; }
  Arrivals &getArrivals() { return arrivals; }

  /// Returns the device that the function calls `place`, and notes that the
  /// call must end there too.
  Device &use(EwPlace place);
  /// Like that, for a place that is not the host.
  Accelerator &useAccelerator(EwPlace place) {
    return static_cast<Accelerator &>(use(place));
  }

  /// Returns the cache that keeps the work of `slot`, or null if none does.
  StaticCache *getCacheFor(int64_t slot) const {
    return slot == kEwrtNoSlot ? nullptr : cache;
  }

  /// Returns what the caller has promised about `indices`, or null.
  const EwIndexFacts *findFacts(const EwrtIndices &indices) const;

  /// Counts a transfer of a tensor.
  void countTransfer(int64_t bytes) {
    ++counts.numTransfers;
    counts.transferredBytes += bytes;
  }
  void countReceived(int64_t bytes) { counts.receivedBytes += bytes; }
  /// Counts what a part of a `parallel_do` did.
  void countPart(const EwCallStats &part);

  Graph *hold(std::shared_ptr<Graph> graph);
  void release(Graph *graph);

  /// Keeps `halo` until the next one for `site`.
  Halo *hold(int64_t site, std::shared_ptr<Halo> halo) {
    return (halos[site] = std::move(halo)).get();
  }

  /// Returns the cached array whose data is at `data`, if there is one.
  std::shared_ptr<CachedArray> findArray(const void *data) const;

  /// Returns whether the array for `slot` and `key` is still to be stored.
  bool lacksArray(int64_t slot, std::span<const int64_t> key);
  void storeArray(int64_t slot, Device &device, const char *data, size_t bytes);
  const void *getArray(int64_t slot) { return arrays[slot].array->data.get(); }

  /// Notes an edge that a kernel cannot compute. Safe from any thread.
  void reportEdge(const char *where, const char *message, int64_t edge);
  /// Throws the error of the lowest reported edge, if there is one.
  void throwIfEdgeReported() const;

  /// If `isPreparation`, adds its lifetime to the call's time of preparation.
  class PrepareTimer {
  public:
    PrepareTimer(Call &call, bool isPreparation)
        : call(call), isPreparation(isPreparation) {}
    ~PrepareTimer() {
      if (isPreparation)
        call.prepareTime += std::chrono::steady_clock::now() - start;
    }

  private:
    Call &call;
    bool isPreparation;
    std::chrono::steady_clock::time_point start =
        std::chrono::steady_clock::now();
  };

private:
  /// Returns the results as the function leaves them.
  std::vector<EwTensor> execute(const EwFunction &function,
                                const EwTensor *arguments);
  /// Runs `body`, and ends the call on each GPU, whether or not that throws.
  template <typename Body>
  void runAndEnd(Body body);
  void pinIfCaptured();
  EwCallStats getStats();

  void separateResults(std::span<EwTensor> tensors);
  /// Points `tensor` at a copy of its data that the call owns.
  void copyToTrackedMemory(EwTensor &tensor, Lifetime lifetime);

  std::span<const EwTensor> targets;
  StaticCache *cache;
  int32_t firstGPU;
  std::vector<Device *> accelerators;
  EwCallStats counts = {};
  AllocationTracker allocations;
  Arrivals arrivals{allocations};
  std::vector<std::shared_ptr<Graph>> graphs;
  std::map<int64_t, std::shared_ptr<Halo>> halos;
  std::chrono::nanoseconds prepareTime{};

  struct HeldArray {
    std::shared_ptr<CachedArray> array;
    // While it is missing:
    std::vector<int64_t> key;
    std::chrono::steady_clock::time_point missedAt;
    std::chrono::nanoseconds preparedBefore;
  };
  std::map<int64_t, HeldArray> arrays;

  std::mutex reportMutex;
  std::atomic<int64_t> reportedEdge = INT64_MAX;
  const char *reportedWhere = nullptr;
  const char *reportedMessage = nullptr;
};

/// Runs `body` on the call, and leaves its outcome in the call's status.
template <typename Body>
void runStep(EwrtCall *call, Body body) {
  call->status = catchErrors([&] { body(*static_cast<Call *>(call)); });
}

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_CALL_H
