//===- CallTest.cpp - Tests of the C API, on hand-written entries ---------===//

#include "edgewise/Runtime/ABI.h"

#include "gmock/gmock.h"

#include <array>
#include <thread>

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array<EwParameter, 2> kArguments = {
    {{EW_I64, 1, {EW_DYNAMIC}, /*isStatic=*/true}, {EW_I64, 0, {}, false}}};
constexpr std::array<EwParameter, 2> kResults = {
    {{EW_I64, 1, {EW_DYNAMIC}, false}, {EW_I64, 1, {EW_DYNAMIC}, false}}};

static void countRows(EwrtCall *, const void *captures,
                      const EwrtRowsTask *task) {
  int64_t *counts = *static_cast<int64_t *const *>(captures);
  for (int64_t row = task->begin; row < task->end; ++row)
    counts[row] = task->offsets.data[row + 1] - task->offsets.data[row];
}

/// Given ids and a number of rows, returns how often each row is named, twice.
static void countIds(EwrtCall *call) {
  const EwTensor &ids = call->arguments[0];
  int64_t rows = *static_cast<const int64_t *>(call->arguments[1].data);
  void *counts = ewrtAllocate(call, "here", {}, sizeof(int64_t), 1, &rows);
  if (call->status != EW_OK)
    return;
  EwrtIndices indices = {ids.data, ids.shape[0], sizeof(int64_t), rows, "ids"};
  EwrtGraph *graph = ewrtGraphCreate(call, "here", 0, 0, &indices, &indices);
  EwrtRowSweep sweep = {
      static_cast<const void *>(&counts), 1, 0, countRows, {}, nullptr};
  ewrtSweepRows(call, graph, &sweep);
  if (call->status != EW_OK)
    return;
  ewrtGraphRelease(call, graph);
  for (EwTensor *result : {call->results, call->results + 1}) {
    result->data = counts;
    result->shape[0] = rows;
  }
}

constexpr EwFunction kCountIds = {
    {"count", 2, kArguments.data(), 2, kResults.data()}, countIds};

/// Returns the elements of a result, and frees it.
static std::vector<int64_t> take(EwTensor &result) {
  const auto *data = static_cast<const int64_t *>(result.data);
  std::vector<int64_t> elements(data, data + result.shape[0]);
  ewTensorFree(&result);
  return elements;
}

namespace {
struct CallTest : testing::Test {
  EwStatus call() {
    return ewCall(&kCountIds, arguments.data(), 2, results.data(), 2, &stats);
  }

  std::array<int64_t, 3> ids = {2, 0, 2};
  int64_t rows = 3;
  std::array<EwTensor, 2> arguments = {
      {{ids.data(), EW_I64, 1, {3}}, {&rows, EW_I64, 0, {}}}};
  std::array<EwTensor, 2> results = {};
  EwCallStats stats = {};
};
} // namespace

TEST(Version, HasThreeNumbers) {
  EXPECT_THAT(ewGetVersion(),
              testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST_F(CallTest, ResultsAliasNothing) {
  ASSERT_EQ(call(), EW_OK);
  EXPECT_NE(results[0].data, results[1].data);
  for (EwTensor &result : results)
    EXPECT_THAT(take(result), ElementsAre(1, 0, 2));
  EXPECT_EQ(stats.prepareNanoseconds, 0);
}

// Under ASan this also shows that the failed calls free their buffers.
TEST_F(CallTest, FailuresAreStatuses) {
  rows = 2;
  EXPECT_EQ(call(), EW_OUT_OF_RANGE);
  EXPECT_STREQ(ewGetLastError(), "here: ids[0] = 2 is out of range [0, 2)");
  rows = int64_t{1} << 50;
  EXPECT_EQ(call(), EW_OUT_OF_MEMORY);
  EXPECT_EQ(results[0].data, nullptr);
}

TEST_F(CallTest, ArgumentsAreChecked) {
  auto expectRefusal = [&](EwTensor ids, const char *message) {
    arguments[0] = ids;
    EXPECT_EQ(call(), EW_INVALID_ARGUMENT);
    EXPECT_THAT(ewGetLastError(), HasSubstr(message));
  };
  expectRefusal({ids.data(), EW_F32, 1, {3}},
                "argument 0 of @count: expected i64 of shape [?], but got f32");
  expectRefusal({ids.data(), EW_I64, 2, {3, 1}}, "but got i64 of shape [3, 1]");
  expectRefusal({ids.data(), EW_I64, 99, {}}, "rank 99");
  expectRefusal({ids.data(), EW_I64, 1, {-5}}, "extent -5");
  expectRefusal({nullptr, EW_I64, 1, {3}}, "null");
  expectRefusal({reinterpret_cast<char *>(ids.data()) + 1, EW_I64, 1, {1}},
                "not aligned");
  EXPECT_EQ(ewCall(&kCountIds, arguments.data(), 1, results.data(), 2, nullptr),
            EW_INVALID_ARGUMENT);
  EXPECT_EQ(ewSetNumThreads(-1), EW_INVALID_ARGUMENT);
}

TEST_F(CallTest, ABindingPreparesOnceForEachExtent) {
  EwBinding *binding = nullptr;
  ASSERT_EQ(ewBindingCreate(&kCountIds, arguments.data(), 1, &binding), EW_OK);
  std::vector<bool> prepared;
  for (int64_t size : {3, 3, 4, 4}) {
    rows = size;
    ASSERT_EQ(
        ewBindingCall(binding, &arguments[1], 1, results.data(), 2, &stats),
        EW_OK);
    prepared.push_back(stats.prepareNanoseconds > 0);
    for (EwTensor &result : results)
      EXPECT_EQ(std::ssize(take(result)), size);
  }
  EXPECT_THAT(prepared, ElementsAre(true, false, true, false));
  ewBindingDestroy(binding);
}

/// Given ids and a key, returns every other id through the cache, twice.
static void cacheEveryOther(EwrtCall *call) {
  const EwTensor &ids = call->arguments[0];
  int64_t size = (ids.shape[0] + 1) / 2, two = 2, one = 1;
  if (ewrtCacheMiss(call, 0,
                    static_cast<const int64_t *>(call->arguments[1].data), 1)) {
    auto *slice =
        static_cast<char *>(ewrtAllocate(call, "here", {}, 8, 1, &size));
    ewrtCopy(call, 8, 1, &size, {}, static_cast<const char *>(ids.data), &two,
             {}, slice, &one);
    ewrtCacheStore(call, 0, {}, slice, 8 * size);
    ewrtFree(call, slice);
  }
  for (EwTensor *result : {call->results, call->results + 1}) {
    result->data = const_cast<void *>(ewrtCacheLoad(call, 0));
    result->shape[0] = size;
  }
}

TEST_F(CallTest, ABindingKeepsAnArrayForItsKey) {
  EwFunction function = {kCountIds.signature, cacheEveryOther};
  EwBinding *binding = nullptr;
  ASSERT_EQ(ewBindingCreate(&function, arguments.data(), 1, &binding), EW_OK);
  // Changing the ids breaks the promise, and so shows when they are read.
  for (auto [key, first, expected] :
       {std::array{3, 5, 5}, {3, 6, 5}, {4, 7, 7}}) {
    rows = key;
    ids[0] = first;
    ASSERT_EQ(
        ewBindingCall(binding, &arguments[1], 1, results.data(), 2, nullptr),
        EW_OK);
    for (EwTensor &result : results)
      EXPECT_THAT(take(result), ElementsAre(expected, 2));
  }
  ewBindingDestroy(binding);
}

TEST_F(CallTest, ThreadsMayShareABinding) {
  EwBinding *binding = nullptr;
  ASSERT_EQ(ewBindingCreate(&kCountIds, arguments.data(), 1, &binding), EW_OK);
  auto callOften = [&](int64_t size) {
    EwTensor argument = {&size, EW_I64, 0, {}};
    std::array<EwTensor, 2> own;
    for (int round = 0; round < 300; ++round) {
      ASSERT_EQ(ewBindingCall(binding, &argument, 1, own.data(), 2, nullptr),
                EW_OK);
      for (EwTensor &result : own)
        EXPECT_EQ(take(result)[2], 2);
    }
  };
  std::array threads = {std::thread(callOften, 3), std::thread(callOften, 3),
                        std::thread(callOften, 9)};
  for (std::thread &thread : threads)
    thread.join();
  ewBindingDestroy(binding);
}
