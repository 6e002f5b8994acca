//===- StreamTest.cpp - Calls on a caller's streams, memory and graphs ----===//
//
// The emulator does a stream's work only when something waits for it. So each
// test waits for its streams in the order that a missing wait would spoil.
//
//===----------------------------------------------------------------------===//

#include "EmulatedGPU.h"

#include "edgewise/Engine/Compiler.h"

#include <array>
#include <numeric>
#include <random>
#include <thread>

using Floats = std::vector<float>;
using Indices = std::vector<int32_t>;

/// A binding of `gather` keeps a graph, one of `scale` an array, and one of
/// `sum` both.
constexpr std::string_view kProgram = R"(
  !x = tensor<?x4xf32, #ew.data<place = "cuda:0">>
  !y = tensor<?xf32, #ew.data<place = "cuda:0">>
  !i = tensor<?xi32, #ew.data<place = "cuda:0">>
  !h = tensor<?xf32>
  func.func @sum(%x: !x, %y: !y {ew.static}, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
    %out = ew.send_ue_recv mul sum %x, %y, %src, %dst : (!x, !y, !i, !i) -> !x
    return %out : !x
  }
  func.func @gather(%x: !x, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
    %out = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
    return %out : !x
  }
  func.func @scale(%x: !y, %factors: !h {ew.static}) -> !y {
    %y = ew.transfer %factors : !h to !y
    %out = arith.mulf %x, %y : !y
    return %out : !y
  }
  func.func @divide(%x: !i) -> !i {
    %out = arith.divsi %x, %x : !i
    return %out : !i
  }
  func.func @twice(%x: !y) -> (!y, !y) {
    return %x, %x : !y, !y
  }
  func.func @square(%x: !x, %zeros: !x) -> !x {
    %out = linalg.matmul ins(%x, %x : !x, !x) outs(%zeros : !x) -> !x
    return %out : !x
  })";

constexpr int64_t kNodes = 40, kEdges = 700, kWidth = 4;

static const EwFunction *get(const std::string &entry) {
  static auto &compiled = *new std::map<std::string, EwExecutable *>();
  EwExecutable *&executable = compiled[entry];
  if (!executable) {
    EwProgram *program = nullptr;
    EwCompileOptions options = {.device = "cuda:0"};
    if (ewProgramCreate(kProgram.data(), kProgram.size(), "test", entry.c_str(),
                        &program) ||
        ewProgramCompile(program, &options, &executable))
      throw std::runtime_error(ewGetLastError());
    ewProgramDestroy(program);
  }
  return ewExecutableGetFunction(executable);
}

#define EXPECT_OK(call) EXPECT_EQ(call, EW_OK) << ewGetLastError()

namespace {
/// Has a graph with a long row, in small integers, whose sums are exact.
class Streams : public EmulatedGPU {
protected:
  void SetUp() override {
    EmulatedGPU::SetUp();
    std::mt19937 random(0);
    for (int64_t edge = 0; edge < kEdges; ++edge) {
      src.push_back(static_cast<int32_t>(random() % kNodes));
      dst.push_back(static_cast<int32_t>(edge % 2 ? 3 : random() % kNodes));
      weights.push_back(static_cast<float>(random() % 5));
    }
    std::iota(rows.begin(), rows.end(), 0);
    x = upload(rows, kWidth);
    statics = {upload(weights), upload(src), upload(dst)};
    bind();
  }

  void TearDown() override {
    ewBindingDestroy(binding);
    EmulatedGPU::TearDown();
  }

  void bind() {
    ewBindingDestroy(binding);
    EXPECT_OK(ewBindingCreate(get("sum"), statics.data(), 3, &binding));
  }

  /// With these, a first call does not wait.
  void assumeFacts() {
    EwIndexFacts facts = {0, kNodes - 1, /*isAscending=*/false};
    for (size_t number : {1, 2})
      EXPECT_OK(ewBindingAssume(binding, number, &facts));
  }

  template <typename T>
  static EwTensor view(std::vector<T> &elements, int64_t width = 0) {
    return {elements.data(),
            std::is_integral_v<T> ? EW_I32 : EW_F32,
            width ? 2 : 1,
            {std::ssize(elements) / std::max<int64_t>(width, 1), width}};
  }

  template <typename T>
  static EwTensor upload(std::vector<T> elements, int64_t width = 0) {
    EwTensor source = view(elements, width), clone = {};
    EXPECT_OK(ewTensorClone(&source, nullptr, kGPU, &clone));
    // The caller may reuse its own memory at once.
    std::ranges::fill(elements, -1);
    return clone;
  }

  static Floats download(const EwTensor &tensor) {
    int64_t width = tensor.rank == 2 ? tensor.shape[1] : 0;
    Floats elements(tensor.shape[0] * std::max<int64_t>(width, 1));
    EwTensor target = view(elements, width);
    EXPECT_OK(ewTensorCopy(&tensor, &target));
    return elements;
  }

  EwTensor sum(const EwTensor &features) {
    EwTensor result = {};
    EXPECT_OK(ewBindingCall(binding, &features, 1, &result, 1, nullptr));
    return result;
  }

  Floats expectSum(const Floats &features) const {
    Floats sums(features.size());
    for (int64_t edge = 0; edge < kEdges; ++edge)
      for (int64_t column = 0; column < kWidth; ++column)
        sums[dst[edge] * kWidth + column] +=
            weights[edge] * features[src[edge] * kWidth + column];
    return sums;
  }

  /// Reads `tensor` on the second stream, without telling the runtime.
  Floats peek(const EwTensor &tensor) {
    Floats elements(rows.size());
    CUDA(cuMemcpyDtoHAsync_v2, elements.data(), tensor.data,
         elements.size() * sizeof(float), second);
    finish(second);
    return elements;
  }

  /// Runs `call` on the first stream. At its allocation `number`, another
  /// thread runs it whole on the second. Returns how many the first has made.
  int interleave(int number, const std::function<void()> &call) {
    use(first);
    useAllocator();
    int numMade = 0;
    mayLend = [&] {
      if (++numMade == number)
        std::jthread([&] {
          use(second);
          call();
        }).join();
      return true;
    };
    call();
    mayLend = [] { return true; };
    return numMade;
  }

  template <typename Body>
  CapturedGraph capture(Stream stream, Body body) {
    CapturedGraph graph = nullptr;
    EXPECT_EQ(CUDA(cuStreamBeginCapture_v2, stream, kGlobalCapture), kSuccess);
    body();
    EXPECT_EQ(CUDA(cuStreamEndCapture, stream, &graph), kSuccess);
    CUDA(cuGraphInstantiateWithFlags, &graph, graph, 0);
    return graph;
  }

  Indices src, dst;
  Floats weights, rows = Floats(kNodes * kWidth);
  EwTensor x = {};
  std::array<EwTensor, 3> statics = {};
  EwBinding *binding = nullptr;
};

/// Runs with the pool, and with the caller's allocator.
class AnyMemory : public Streams, public testing::WithParamInterface<bool> {
  void SetUp() override {
    Streams::SetUp();
    use(first);
    if (GetParam())
      useAllocator();
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Streams, AnyMemory, testing::Bool());

//===----------------------------------------------------------------------===//
// Order
//===----------------------------------------------------------------------===//

TEST_F(Streams, WithoutAStreamACallWaits) {
  EXPECT_EQ(peek(sum(x)), expectSum(rows));
}

TEST_F(Streams, ACopyHasArrivedWhenItReturns) {
  use(first);
  EwTensor target = upload(Floats(rows.size()), kWidth);
  EXPECT_OK(ewTensorCopy(&x, &target));
  EXPECT_EQ(peek(target), rows);
}

TEST_F(Streams, AFailedCallHasFinishedWithItsArguments) {
  sum(x);
  EwTensor features = x, wrong = upload(Floats(kWidth), kWidth);
  Pool pool = nullptr;
  PoolProperties properties = {kPinned, 0, kOnDevice};
  CUDA(cuMemPoolCreate, &pool, &properties);
  CUDA(cuMemAllocFromPoolAsync, &features.data, rows.size() * sizeof(float),
       pool, second);
  finish(second);
  EXPECT_EQ(ewBindingCallInto(binding, &features, 1, &wrong, 1, nullptr),
            EW_INVALID_ARGUMENT);
  CUDA(cuMemFreeAsync, features.data, second);
  finish(second);
}

TEST_P(AnyMemory, AnUploadHasReadItsSource) {
  EXPECT_EQ(download(upload(weights)), weights);
}

TEST_P(AnyMemory, AResultGoesToAnotherStream) {
  sum(x);
  finish(first);
  EwTensor once = sum(x);
  use(second);
  EXPECT_EQ(download(sum(once)), expectSum(expectSum(rows)));
}

TEST_P(AnyMemory, AResultIsCopiedOnAnotherStream) {
  EwTensor result = sum(x);
  use(second);
  EXPECT_EQ(download(result), expectSum(rows));
}

TEST_P(AnyMemory, AResultIsPackedOnAnotherStream) {
  EwTensor result = sum(x), clone = {};
  use(second);
  std::array<int64_t, 2> strides = {kWidth, 1};
  EXPECT_OK(ewTensorClone(&result, strides.data(), kGPU, &clone));
  ewSetStream(kGPU, nullptr);
  EXPECT_EQ(download(clone), expectSum(rows));
}

TEST_P(AnyMemory, LoopsAreSurveyedOnAnotherStream) {
  EwEdgeSurvey survey = {};
  EXPECT_OK(ewEdgesSurvey(&statics[1], &survey, nullptr));
  std::array<EwTensor, 2> looped = {};
  EXPECT_OK(ewEdgesReplaceLoops(&statics[1], survey.numLoops, kNodes,
                                looped.data(), nullptr));
  use(second);
  EXPECT_OK(ewEdgesSurvey(looped.data(), &survey, nullptr));
  EXPECT_EQ(survey.numLoops, kNodes);
}

TEST_P(AnyMemory, AResultIsCopiedToAnotherGPU) {
  EwTensor result = sum(x), clone = {};
  EXPECT_OK(ewTensorClone(&result, nullptr, {EW_CUDA, 1}, &clone));
  EXPECT_EQ(download(clone), expectSum(rows));
}

TEST_P(AnyMemory, NewMemoryIsWrittenOnAnotherStream) {
  EwTensor target = x;
  EXPECT_OK(ewTensorAllocate(&target));
  use(second);
  EXPECT_OK(ewTensorCopy(&x, &target));
  EXPECT_EQ(download(target), rows);
}

TEST_P(AnyMemory, AnArgumentIsFreedBehindItsReaders) {
  sum(x);
  EwTensor argument = upload(rows, kWidth);
  use(second);
  EwTensor result = sum(argument);
  use(first);
  ewTensorFree(&argument);
  finish(first);
  EXPECT_EQ(download(result), expectSum(rows));
}

TEST_P(AnyMemory, AGroupingGoesToAnotherStreamAndIsFreedBehindIt) {
  assumeFacts();
  int64_t waits = count("stream waits");
  sum(x);
  use(second);
  EwTensor early = sum(x);
  EXPECT_EQ(count("stream waits"), waits);
  EXPECT_EQ(download(early), expectSum(rows));

  EwTensor late = sum(x);
  use(first);
  bind();
  finish(first);
  EXPECT_EQ(download(late), expectSum(rows));
}

TEST_F(Streams, AnotherThreadFindsAGroupingInTheMidstOfACall) {
  std::ranges::fill(weights, 1);
  auto run = [&](int number) {
    ewBindingDestroy(binding);
    EXPECT_OK(ewBindingCreate(get("gather"), &statics[1], 2, &binding));
    return interleave(number,
                      [&] { EXPECT_EQ(download(sum(x)), expectSum(rows)); });
  };
  // The last allocation is that of the states of the long row.
  run(run(0));
}

TEST_F(Streams, AnotherThreadKeepsAnArrayAtAnyPointOfACall) {
  Floats squares = weights;
  for (float &weight : squares)
    weight *= weight;
  EwTensor factors = view(weights);
  for (int number = 1, count = 1; number <= count; ++number) {
    ewBindingDestroy(binding);
    EXPECT_OK(ewBindingCreate(get("scale"), &factors, 1, &binding));
    std::vector<EwTensor> results;
    count = interleave(number, [&] {
      EwTensor result = {};
      EXPECT_OK(ewBindingCall(binding, statics.data(), 1, &result, 1, nullptr));
      results.push_back(result);
      // The thread that has come last waits first.
      if (number > 1 || results.size() == 2)
        EXPECT_EQ(download(result), squares);
    });
  }
}

TEST_P(AnyMemory, AKeptArrayGoesToAnotherStream) {
  EwTensor factors = view(weights), result = {};
  ewBindingDestroy(binding);
  EXPECT_OK(ewBindingCreate(get("scale"), &factors, 1, &binding));
  for (Stream stream : {first, second}) {
    use(stream);
    EwTensor ones = upload(Floats(kEdges, 1));
    EXPECT_OK(ewBindingCall(binding, &ones, 1, &result, 1, nullptr));
  }
  EXPECT_EQ(download(result), weights);
}

TEST_F(Streams, MemoryOutlivesItsStream) {
  use(first);
  sum(x);
  EwTensor result = sum(x), small = x;
  CUDA(cuStreamDestroy_v2, first);
  ewSetStream(kGPU, nullptr);
  ewTensorFree(&result);

  // It is taken back when memory is short.
  int64_t releases = count("releases");
  setenv("EDGEWISE_EMULATE_FAIL", "1", /*replace=*/1);
  EXPECT_EQ(ewTensorAllocate(&small), EW_OUT_OF_MEMORY);
  unsetenv("EDGEWISE_EMULATE_FAIL");
  EXPECT_OK(ewSynchronize(kGPU));
  EXPECT_GT(count("releases"), releases);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

TEST_F(Streams, AllMemoryIsTheAllocatorsAndGoesBack) {
  use(first);
  useAllocator();
  int64_t releases = count("releases");
  for (int room = 0;; ++room) {
    mayLend = [left = room]() mutable { return left-- > 0; };
    EwTensor result = {};
    EwStatus status = ewBindingCall(binding, &x, 1, &result, 1, nullptr);
    if (status == EW_OK) {
      EXPECT_TRUE(loans.contains(result.data));
      EXPECT_EQ(download(result), expectSum(rows));
    }
    ewTensorFree(&result);
    bind();
    ASSERT_THAT(loans, testing::IsEmpty());
    if (status == EW_OK)
      break;
    ASSERT_EQ(status, EW_OUT_OF_MEMORY);
  }
  EXPECT_EQ(count("releases"), releases);
}

TEST_F(Streams, AWarmCallIntoABufferOnlyLaunches) {
  std::ranges::generate(dst, [edge = 0]() mutable { return ++edge % kNodes; });
  statics[2] = upload(dst);
  bind();
  use(first);
  EwTensor result = sum(x);
  finish(first);
  auto getCounts = [&] {
    return std::array{count("allocations"), count("stream waits"),
                      count("context waits"), count("launches")};
  };
  Floats ones(rows.size(), 1);
  EwTensor features = upload(ones, kWidth);
  std::array counts = getCounts();
  ++counts.back();
  EXPECT_OK(ewBindingCallInto(binding, &features, 1, &result, 1, nullptr));
  EXPECT_EQ(getCounts(), counts);
  EXPECT_EQ(download(result), expectSum(ones));
}

TEST_F(Streams, ABufferIsCheckedAndMayStartAnywhere) {
  EwTensor buffer = upload(Floats(rows.size() + kWidth), kWidth);
  EXPECT_EQ(ewBindingCallInto(binding, &x, 1, &buffer, 1, nullptr),
            EW_INVALID_ARGUMENT);
  EXPECT_STREQ(ewGetLastError(), "result 0 of @sum has the shape [40, 4], but "
                                 "its buffer has [41, 4]");
  buffer.data = static_cast<float *>(buffer.data) + 1;
  --buffer.shape[0];
  EXPECT_OK(ewBindingCallInto(binding, &x, 1, &buffer, 1, nullptr));
  EXPECT_EQ(download(buffer), expectSum(rows));

  std::array twins = {upload(Floats(kEdges)), upload(Floats(kEdges))};
  EXPECT_OK(
      ewCallInto(get("twice"), statics.data(), 1, twins.data(), 2, nullptr));
  EXPECT_THAT((std::array{download(twins[0]), download(twins[1])}),
              testing::Each(weights));
}

TEST_F(Streams, ThePoolKeepsHalfAsMuchAgainAsThePeak) {
  constexpr int64_t kMiB = 1 << 20;
  for (int64_t size : {60, 100, 70, 90}) {
    EwTensor batch = {nullptr, EW_I8, 1, {size * kMiB}, kGPU};
    EXPECT_OK(ewTensorAllocate(&batch));
    ewTensorFree(&batch);
  }
  EXPECT_EQ(count("pool threshold") / kMiB, 150);
}

TEST_F(Streams, TF32IsUsedOnlyIfAllowed) {
  constexpr float kFine = 1 + 0x1p-15;
  Floats diagonal(kWidth * kWidth);
  diagonal[0] = kFine;
  std::array arguments = {upload(diagonal, kWidth),
                          upload(Floats(diagonal.size()), kWidth)};
  for (bool isAllowed : {false, true}) {
    EwTensor result = {};
    ewAllowTF32(kGPU, isAllowed);
    EXPECT_OK(ewCall(get("square"), arguments.data(), 2, &result, 1, nullptr));
    EXPECT_EQ(download(result)[0], isAllowed ? 1 : kFine * kFine);
  }
}

//===----------------------------------------------------------------------===//
// Capture
//===----------------------------------------------------------------------===//

TEST_P(AnyMemory, ACapturedCallReplays) {
  EwTensor stale = sum(x), result = {};
  finish(first);
  CapturedGraph graph = capture(first, [&] {
    // As a garbage collector may.
    ewTensorFree(&stale);
    result = sum(x);
  });
  // This gives the binding another graph, with more nodes.
  sum(upload(Floats(2 * rows.size()), kWidth));

  for (float value : {1, 2}) {
    Floats features(rows.size(), value);
    EwTensor source = view(features, kWidth);
    EXPECT_OK(ewTensorCopy(&source, &x));
    EXPECT_EQ(CUDA(cuGraphLaunch, graph, first), kSuccess);
    EXPECT_EQ(download(result), expectSum(features));
  }
}

TEST_P(AnyMemory, WhatCannotBeCapturedIsRefusedByName) {
  EwTensor result = {};
  auto expectRefusal = [&](const char *what, auto call) {
    capture(first, [&] { EXPECT_EQ(call(), EW_INVALID_ARGUMENT); });
    EXPECT_THAT(
        ewGetLastError(),
        testing::HasSubstr(std::string("cannot capture a call that ") + what));
  };
  auto call = [&] {
    return ewBindingCall(binding, &x, 1, &result, 1, nullptr);
  };
  expectRefusal("checks indices", call);
  assumeFacts();
  expectRefusal("groups edges", call);
  expectRefusal("must report a fault", [&] {
    return ewCall(get("divide"), &statics[1], 1, &result, 1, nullptr);
  });
  expectRefusal("brings a value to the host",
                [&] { return ewTensorClone(&x, nullptr, {}, &result); });
  EXPECT_EQ(download(sum(x)), expectSum(rows));
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

TEST_F(Streams, ACloneTakesAnyStrides) {
  EwTensor reversed = {static_cast<float *>(x.data) + rows.size() - 1,
                       EW_F32,
                       2,
                       {kWidth, kNodes},
                       kGPU};
  std::array<int64_t, 2> strides = {-1, -kWidth};
  Floats expected;
  for (int64_t column = 0; column < kWidth; ++column)
    for (int64_t row = 0; row < kNodes; ++row)
      expected.push_back(rows.rbegin()[row * kWidth + column]);
  for (EwPlace place : {kGPU, EwPlace{}}) {
    EwTensor clone = {};
    EXPECT_OK(ewTensorClone(&reversed, strides.data(), place, &clone));
    EXPECT_EQ(download(clone), expected);
  }
}
