//===- SweepTest.cpp - Tests of the traversals ----------------------------===//
//
// The kernels here hash a row's edges rather than sum them, so any edge that is
// lost, repeated, reordered or put in another part changes the result.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Graph/EdgeFilter.h"
#include "Runtime/Sweep/Traversals.h"

#include "RandomGraph.h"
#include "Runtime/Core/Call.h"
#include "Runtime/Core/ThreadPool.h"
#include "Runtime/Graph/Graph.h"
#include "edgewise/Runtime/Error.h"
#include "gmock/gmock.h"

#include <numeric>

using namespace edgewise;
using namespace edgewise::runtime;

using Hash = uint64_t;
constexpr Hash kEmptyHash = 7;

static Hash mix(Hash hash, Hash value) { return hash * 0x9E3779B1 + value; }

static Hash *getOutput(const void *captures) {
  return *static_cast<Hash *const *>(captures);
}

static Hash *getStates(const EwrtLongRow &row) {
  return reinterpret_cast<Hash *>(row.states.data);
}

static Hash hashEdges(Hash hash, const EwrtEdgeList &edges, int64_t begin,
                      int64_t end) {
  for (int64_t at = begin; at < end; ++at) {
    // Lets ASan see whether the promised lookahead is there.
    [[maybe_unused]] volatile uint32_t ahead =
        edges.sources.data[at + kEwrtLookahead];
    hash = mix(mix(hash, edges.sources.data[at]),
               edges.ids.size ? edges.ids.data[at] : at);
  }
  return hash;
}

static void hashRows(EwrtCall *, const void *captures,
                     const EwrtRowsTask *task) {
  for (int64_t row = task->begin; row < task->end; ++row) {
    int64_t begin = task->offsets.data[row], end = task->offsets.data[row + 1];
    getOutput(captures)[row] =
        mix(hashEdges(kEmptyHash, task->edges, begin, end), end - begin);
  }
}

static void hashPart(EwrtCall *, const void *, const EwrtPartTask *task) {
  getStates(task->row)[task->part] =
      hashEdges(kEmptyHash, task->edges, task->begin, task->end);
}

static void combineParts(EwrtCall *, const void *captures,
                         const EwrtLongRow *row) {
  Hash hash = getStates(*row)[0];
  for (int64_t part = 1; part < row->numParts; ++part)
    hash = mix(hash, getStates(*row)[part]);
  getOutput(captures)[row->row] = mix(hash, row->degree);
}

static void startRows(EwrtCall *, const void *captures,
                      const EwrtRangeTask *task) {
  std::fill(getOutput(captures) + task->begin, getOutput(captures) + task->end,
            kEmptyHash);
}

static void hashBatch(EwrtCall *, const void *captures,
                      const EwrtBatchTask *task) {
  for (int64_t at = 0; at < task->destinations.size; ++at) {
    Hash &hash = getOutput(captures)[task->destinations.data[at]];
    hash = hashEdges(hash, task->edges, at, at + 1);
  }
}

static void finishRows(EwrtCall *, const void *captures,
                       const EwrtRangeTask *task) {
  for (int64_t row = task->begin; row < task->end; ++row)
    getOutput(captures)[row] =
        mix(getOutput(captures)[row], task->degrees.data[row]);
}

static void sweepAllGrouped(Call &call, Graph &graph,
                            const EwrtRowSweep &sweep) {
  sweepGrouped(call, graph, sweep);
}

static std::vector<Hash> runSweep(const RandomGraph &edges,
                                  decltype(&sweepDirect) traverse) {
  std::vector<Hash> output(edges.numNodes);
  Hash *captures = output.data();
  EwrtLongRowKernels longRows = {hashPart, combineParts};
  EwrtDirectKernels direct = {startRows, hashBatch, finishRows,
                              reinterpret_cast<char *>(output.data())};
  Call call;
  Graph graph("here", edges.getSources(), edges.getDestinations(), false);
  traverse(call, graph,
           {static_cast<const void *>(&captures),
            /*width=*/64,
            sizeof(Hash),
            hashRows,
            {&longRows, 1},
            &direct});
  return output;
}

static std::vector<Hash> computeExpected(const RandomGraph &graph) {
  std::vector<Hash> hashes;
  for (const std::vector<uint32_t> &row : graph.getRows()) {
    std::vector<Hash> parts = {kEmptyHash};
    for (size_t at = 0; at < row.size(); ++at) {
      if (at > 0 && at % kPartLength == 0)
        parts.push_back(kEmptyHash);
      parts.back() = mix(mix(parts.back(), graph.src[row[at]]), row[at]);
    }
    hashes.push_back(
        mix(std::accumulate(parts.begin() + 1, parts.end(), parts[0], mix),
            row.size()));
  }
  return hashes;
}

TEST(Sweep, EveryTraversalReducesInTheSameOrder) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    RandomGraph graph(seed);
    std::vector<Hash> expected = computeExpected(graph);
    for (unsigned threads : {1, 2, 7}) {
      SCOPED_TRACE(concat("seed ", seed, ", ", threads, " threads"));
      setNumThreads(threads);
      EXPECT_EQ(runSweep(graph, sweepAllGrouped), expected);
      if (!graph.dst.empty())
        EXPECT_EQ(runSweep(graph, sweepDirect), expected);
    }
  }
}

TEST(Sweep, NoTraversalFollowsABadIndex) {
  setNumThreads(3);
  for (unsigned seed = 0; seed < 40; ++seed) {
    RandomGraph graph(seed);
    if (graph.dst.empty())
      continue;
    size_t position = seed * 7919 % graph.dst.size();
    if (seed % 2)
      graph.src[position] = -1;
    else
      graph.dst[position] = graph.numNodes;
    std::string message = concat(seed % 2 ? "src[" : "dst[", position, "] = ");
    for (auto traverse : {sweepAllGrouped, sweepDirect})
      EXPECT_THAT([&] { runSweep(graph, traverse); },
                  testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }
}

template <typename Index>
static void checkFilter() {
  std::mt19937 random(0);
  std::array<Index, 6> choices = {
      std::numeric_limits<Index>::min(),    -1, 2, 3, 4,
      std::numeric_limits<Index>::max() - 1};
  for (int64_t size = 0; size < 100; ++size) {
    std::vector<Index> rows(size);
    std::vector<uint32_t> expected;
    int64_t first = size / 3;
    for (int64_t id = first; id < size; ++id) {
      rows[id] = choices[random() % choices.size()];
      if (rows[id] == 2 || rows[id] == 3)
        expected.push_back(id);
    }
    EwrtIndices ends = {rows.data(), size, sizeof(Index), 5, "dst"};
    std::vector<uint32_t> ids(size - first);
    ids.resize(filterEdgesByDestination(ends, ends, {first, size}, {2, 4},
                                        ids.data()));
    EXPECT_EQ(ids, expected);
  }
}

TEST(Sweep, AnOwnerKeepsJustItsEdges) {
  checkFilter<int32_t>();
  checkFilter<int64_t>();
}

TEST(Sweep, EdgesAreVisitedOnceWithTheirEnds) {
  auto kernel = [](EwrtCall *, const void *captures,
                   const EwrtEdgesTask *task) {
    for (int64_t at = 0; at < task->sources.size; ++at)
      getOutput(captures)[task->firstId + at] +=
          mix(task->sources.data[at], task->destinations.data[at]);
  };
  setNumThreads(7);
  for (unsigned seed = 0; seed < 20; ++seed) {
    RandomGraph edges(seed);
    std::vector<Hash> output(edges.dst.size()), expected(edges.dst.size());
    std::ranges::transform(edges.src, edges.dst, expected.begin(), mix);
    Hash *captures = output.data();
    Call call;
    Graph graph("here", edges.getSources(), edges.getDestinations(), false);
    sweepEdges(call, graph, static_cast<const void *>(&captures), 64, kernel);
    EXPECT_EQ(output, expected);
  }
}

TEST(Sweep, ATotalDoesNotDependOnTheThreads) {
  auto block = [](EwrtCall *, const void *, const EwrtBlockTask *task) {
    Hash &state = reinterpret_cast<Hash *>(task->states.data)[task->part];
    state = task->isFirst ? 0 : state;
    for (int64_t at = 0; at < task->edges.sources.size; ++at)
      state += mix(task->edges.sources.data[at], task->edges.firstId + at);
  };
  auto combine = [](EwrtCall *, const void *captures, const EwrtLongRow *all) {
    Hash *states = getStates(*all);
    getOutput(captures)[0] =
        std::accumulate(states, states + all->numParts, Hash{0});
    getOutput(captures)[1] =
        std::accumulate(states, states + all->numParts, Hash{0}, mix);
  };
  for (unsigned seed = 0; seed < 20; ++seed) {
    RandomGraph edges(seed);
    Hash sum = 0;
    for (size_t edge = 0; edge < edges.src.size(); ++edge)
      sum += mix(edges.src[edge], edge);
    std::array<std::array<Hash, 2>, 2> outputs;
    for (size_t run : {0, 1}) {
      setNumThreads(run ? 7 : 1);
      Hash *captures = outputs[run].data();
      Call call;
      Graph graph("here", edges.getSources(), edges.getDestinations(), false);
      sweepTotal(call, graph, static_cast<const void *>(&captures), 64,
                 sizeof(Hash), block, combine);
    }
    EXPECT_EQ(outputs[0][0], sum);
    EXPECT_EQ(outputs[0], outputs[1]);
  }
}
