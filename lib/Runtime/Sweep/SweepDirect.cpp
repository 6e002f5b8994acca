//===- SweepDirect.cpp - Reducing edges that are used only once -----------===//
//
// Sorting edges costs more than one sweep over narrow rows saves. Instead each
// thread owns a range of destinations and reads all the edges, a block at a
// time. It keeps its own, checks them, and hands them to a kernel that
// reduces them straight into the result.
//
// Only the first part of a long row is reduced that way. Its further edges are
// set aside and reduced in parts afterwards, exactly as a grouped sweep would.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Call.h"
#include "Runtime/Core/Interrupt.h"
#include "Runtime/Core/Status.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/EdgeFilter.h"
#include "Runtime/Graph/Graph.h"
#include "Runtime/Graph/Indices.h"
#include "Traversals.h"

#include <array>

using namespace edgewise;
using namespace edgewise::runtime;

constexpr int64_t kDirectBlockLength = 1024;
constexpr size_t kNumSamples = 128;

/// Every owner reads every destination, so past a few threads a parallel sort
/// does less work.
constexpr unsigned kMaxOwners = 4;

/// Accumulators larger than this miss the caches on every edge, which beats a
/// sort only while that is a single line.
constexpr int64_t kMaxCachedBytes = 12 << 20;

using Samples = std::array<int64_t, kNumSamples>;

/// Returns the destinations of evenly spread edges. There must be an edge.
static Samples sampleDestinations(const Graph &graph) {
  const EwrtIndices &destinations = graph.getDestinations();
  Samples samples;
  for (size_t index = 0; index < kNumSamples; ++index)
    samples[index] = getIndex(destinations,
                              destinations.size / int64_t{kNumSamples} * index);
  return samples;
}

namespace {
/// The edges of a long row past its first part.
struct Overflow {
  uint32_t row;
  std::vector<uint32_t> sources;
  std::vector<uint32_t> ids;
};

/// Reduces the edges into one range of destinations.
class Owner {
public:
  /// `degrees` has an entry for every row; an owner touches only its own.
  Owner(Call &call, const EwrtRowSweep &sweep, int64_t begin, int64_t end,
        EwrtSpan<uint32_t> degrees)
      : call(call), sweep(sweep), begin(begin), end(end), degrees(degrees) {}

  void run(const Graph &graph);

  /// Returns how many valid edges were found to end in the range.
  int64_t getNumEdges() const { return numEdges; }
  std::span<const LongRow> getLongRows() const { return longRows; }

private:
  template <typename Source, typename Destination>
  void accumulate(const Graph &graph, const Source *sources,
                  const Destination *destinations);
  void setAside(uint32_t row, uint32_t source, uint32_t id);
  void collectLongRows();

  Call &call;
  const EwrtRowSweep &sweep;
  int64_t begin;
  int64_t end;
  /// For a long row, `kPartLength + 1` plus its place in `overflows`.
  EwrtSpan<uint32_t> degrees;
  int64_t numEdges = 0;
  std::vector<Overflow> overflows;
  std::vector<LongRow> longRows;
};
} // namespace

void Owner::run(const Graph &graph) {
  auto runOnRange = [&](EwrtKernel<EwrtRangeTask> kernel) {
    forEachShortRange(begin, end, longRows, [&](int64_t first, int64_t last) {
      EwrtRangeTask task{first, last, {degrees.data, degrees.size}};
      kernel(&call, sweep.captures, &task);
    });
  };
  std::fill(degrees.data + begin, degrees.data + end, 0);
  runOnRange(sweep.direct->start);
  visit(graph.getSources(), [&](const auto *sources) {
    visit(graph.getDestinations(), [&](const auto *destinations) {
      accumulate(graph, sources, destinations);
    });
  });
  collectLongRows();
  runOnRange(sweep.direct->finish);
}

template <typename Source, typename Destination>
void Owner::accumulate(const Graph &graph, const Source *sources,
                       const Destination *destinations) {
  const int64_t total = graph.getSources().size;
  const uint64_t numSources = graph.getSources().bound;
  uint32_t *const counts = degrees.data;
  std::array<uint32_t, kDirectBlockLength + kEwrtLookahead> ids{}, from{}, to{};

  for (int64_t first = 0; first < total; first += kDirectBlockLength) {
    checkInterrupt();
    int64_t numKept = filterEdgesByDestination(
        graph.getSources(), graph.getDestinations(),
        {first, std::min(first + kDirectBlockLength, total)}, {begin, end},
        ids.data());

    int64_t size = 0;
    for (int64_t index = 0; index < numKept; ++index) {
      uint32_t id = ids[index];
      auto source = static_cast<uint64_t>(int64_t{sources[id]});
      uint32_t row = destinations[id];
      if (source >= numSources) [[unlikely]]
        return;
      if (counts[row] >= kPartLength) [[unlikely]] {
        setAside(row, source, id);
        continue;
      }
      ++counts[row];
      ids[size] = id;
      from[size] = source;
      to[size++] = row;
    }
    numEdges += numKept;

    EwrtBatchTask task{{to.data(), size},
                       {{from.data(), size}, {ids.data(), size}}};
    sweep.direct->accumulate(&call, sweep.captures, &task);
  }
}

void Owner::setAside(uint32_t row, uint32_t source, uint32_t id) {
  uint32_t &count = degrees.data[row];
  if (count == kPartLength) {
    overflows.push_back({row, {}, {}});
    count += overflows.size();
  }
  Overflow &overflow = overflows[count - kPartLength - 1];
  overflow.sources.push_back(source);
  overflow.ids.push_back(id);
}

void Owner::collectLongRows() {
  std::ranges::sort(overflows, {}, &Overflow::row);
  for (Overflow &overflow : overflows) {
    int64_t size = std::ssize(overflow.ids);
    overflow.sources.resize(size + kEwrtLookahead);
    overflow.ids.resize(size + kEwrtLookahead);
    longRows.push_back(
        {overflow.row,
         kPartLength + size,
         {{overflow.sources.data(), size}, {overflow.ids.data(), size}},
         /*begin=*/0,
         sweep.direct->accumulators + overflow.row * sweep.stateBytes});
  }
}

bool runtime::prefersDirect(const Graph &graph, const EwrtRowSweep &sweep) {
  if (!sweep.direct || graph.isKept() || graph.getSources().size == 0 ||
      getNumThreads() > kMaxOwners || getPartLength(sweep) != kPartLength)
    return false;
  if (sweep.stateBytes > int64_t{kCacheLineBytes} &&
      graph.getDestinations().bound > kMaxCachedBytes / sweep.stateBytes)
    return false;
  // Edges that already come in order are grouped without a sort.
  return graph.getSources().size < int64_t{kNumSamples} ||
         !std::ranges::is_sorted(sampleDestinations(graph));
}

void runtime::sweepDirect(Call &call, Graph &graph, const EwrtRowSweep &sweep) {
  locateErrors(graph.getLocation(), [&] {
    checkGraphSize(graph.getSources(), graph.getDestinations());
  });
  int64_t numEdges = graph.getDestinations().size;
  int64_t numRows = graph.getDestinations().bound;
  Scratch<uint32_t> degrees(call.getAllocations(), numRows);

  // Quantiles of a sample give each owner about as many edges.
  size_t numOwners = std::min<size_t>(
      getNumThreads(),
      getNumTasks(static_cast<double>(numEdges) * getEdgeCycles(sweep.width)));
  Samples samples = sampleDestinations(graph);
  std::ranges::sort(samples);
  std::vector<Owner> owners;
  for (int64_t begin = 0; owners.size() < numOwners;) {
    size_t quantile = (owners.size() + 1) * kNumSamples / numOwners;
    int64_t end = quantile == kNumSamples
                      ? numRows
                      : std::clamp(samples[quantile], begin, numRows);
    owners.emplace_back(call, sweep, begin, end,
                        EwrtSpan<uint32_t>{degrees.data(), numRows});
    begin = end;
  }
  parallelFor(numOwners, [&](size_t owner) { owners[owner].run(graph); });

  int64_t numReduced = 0;
  size_t overflowBytes = 0;
  std::vector<LongRow> longRows;
  for (const Owner &owner : owners) {
    numReduced += owner.getNumEdges();
    for (const LongRow &row : owner.getLongRows()) {
      longRows.push_back(row);
      overflowBytes += 2 * sizeof(uint32_t) * row.edges.ids.size;
    }
  }
  call.getAllocations().countTransient(overflowBytes);
  // An edge with an invalid index is counted by no owner.
  if (numReduced != numEdges)
    graph.check(call);
  sweepLongRows(call, longRows, sweep);
}
