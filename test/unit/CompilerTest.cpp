//===- CompilerTest.cpp - Tests of the compiler's C API -------------------===//

#include "edgewise/Engine/Compiler.h"

#include "gmock/gmock.h"

#include <array>
#include <span>
#include <thread>

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kSource = R"(
  !x = tensor<?x?xf32>
  func.func @main(%x: !x, %ids: tensor<?xi32> {ew.static}) -> !x {
    %out = ew.segment_reduce sum %x, %ids : (!x, tensor<?xi32>) -> !x
    return %out : !x
  })";

/// Compiles `kSource` for rows of two features, and calls it.
static void compileAndCall() {
  EwProgram *program = nullptr;
  ASSERT_EQ(
      ewProgramCreate(kSource.data(), kSource.size(), "test", "main", &program),
      EW_OK);
  const EwSignature &written = *ewProgramGetSignature(program);
  EXPECT_EQ(written.arguments[0].shape[1], EW_DYNAMIC);
  EXPECT_TRUE(written.arguments[1].isStatic);

  std::array<float, 6> x = {1, 2, 3, 4, 5, 6};
  std::array<int32_t, 3> ids = {1, 0, 1};
  std::array<EwTensor, 2> arguments = {
      {{x.data(), EW_F32, 2, {3, 2}}, {ids.data(), EW_I32, 1, {3}}}};
  EwCompileOptions options = {};
  options.examples = arguments.data();
  EwExecutable *executable = nullptr;
  ASSERT_EQ(ewProgramCompile(program, &options, &executable), EW_OK);
  ewProgramDestroy(program);
  const EwFunction *function = ewExecutableGetFunction(executable);
  auto call = [&](EwTensor &result) {
    return ewCall(function, arguments.data(), 2, &result, 1, nullptr);
  };
  auto expectSums = [&](auto matcher) {
    EwTensor result;
    ASSERT_EQ(call(result), EW_OK);
    auto *data = static_cast<float *>(result.data);
    EXPECT_THAT(std::vector(data, data + 2 * result.shape[0]), matcher);
    ewTensorFree(&result);
  };

  expectSums(ElementsAre(3, 4, 6, 8));
  EXPECT_THAT(x, ElementsAre(1, 2, 3, 4, 5, 6));
  // Without a binding nothing is kept, although the pointer is the same.
  ids[0] = 0;
  arguments[0].shape[0] = arguments[1].shape[0] = 2;
  expectSums(ElementsAre(4, 6));

  arguments[0].shape[1] = 3;
  EwTensor unused;
  EXPECT_EQ(call(unused), EW_INVALID_ARGUMENT);
  EXPECT_THAT(ewGetLastError(), HasSubstr("expected f32 of shape [?, 2]"));
  ewExecutableDestroy(executable);
}

TEST(Compiler, SpecialisesOnFeaturesAlone) { compileAndCall(); }

TEST(Compiler, RunsOnSeveralThreadsAtOnce) {
  std::jthread other(compileAndCall);
  compileAndCall();
}

TEST(Compiler, ReturnsDiagnostics) {
  EwProgram *program = nullptr;
  EXPECT_EQ(ewProgramCreate("func.fun", 8, "test", "main", &program),
            EW_INVALID_PROGRAM);
  EXPECT_THAT(ewGetLastError(), HasSubstr("test:1:1: error: "));
  EXPECT_EQ(program, nullptr);
}

TEST(Compiler, SavesTensorsForTheGradient) {
  constexpr std::string_view kSquaredSum = R"(
    !x = tensor<?xf32>
    func.func @main(%x: !x, %ids: tensor<?xi32>) -> !x {
      %sum = ew.segment_reduce sum %x, %ids : (!x, tensor<?xi32>) -> !x
      %square = arith.mulf %sum, %sum : !x
      return %square : !x
    })";
  auto call = [&](bool isGradient, std::span<const EwTensor> arguments,
                  std::span<EwTensor> results) {
    EwProgram *program = nullptr;
    ASSERT_EQ(ewProgramCreate(kSquaredSum.data(), kSquaredSum.size(), "test",
                              "main", &program),
              EW_OK);
    uint32_t first = 0;
    ASSERT_EQ(ewProgramSaveForGradient(program, &first, 1), EW_OK);
    if (isGradient)
      ASSERT_EQ(ewProgramDifferentiateResults(program, &first, 1, &first, 1),
                EW_OK);
    EwExecutable *executable = nullptr;
    ASSERT_EQ(ewProgramCompile(program, nullptr, &executable), EW_OK);
    EXPECT_EQ(ewCall(ewExecutableGetFunction(executable), arguments.data(),
                     arguments.size(), results.data(), results.size(), nullptr),
              EW_OK)
        << ewGetLastError();
    ewExecutableDestroy(executable);
    ewProgramDestroy(program);
  };

  std::array<float, 3> x = {1, 2, 3};
  std::array<int32_t, 3> ids = {1, 0, 1};
  std::array<float, 2> cotangent = {1, 10};
  std::vector<EwTensor> arguments = {{x.data(), EW_F32, 1, {3}},
                                     {ids.data(), EW_I32, 1, {3}}};
  std::array<EwTensor, 2> resultAndSaved = {};
  ASSERT_NO_FATAL_FAILURE(call(false, arguments, resultAndSaved));

  // The sums come from the first call, so the features no longer matter.
  x = {};
  arguments.push_back({cotangent.data(), EW_F32, 1, {2}});
  arguments.push_back(resultAndSaved[1]);
  EwTensor gradient = {};
  ASSERT_NO_FATAL_FAILURE(call(true, arguments, {&gradient, 1}));
  auto *data = static_cast<float *>(gradient.data);
  EXPECT_THAT(std::vector(data, data + gradient.shape[0]),
              ElementsAre(80, 4, 80));
  ewTensorFree(&gradient);
  for (EwTensor &tensor : resultAndSaved)
    ewTensorFree(&tensor);
}

TEST(Compiler, NamesThePoliciesOfMemory) {
  EwProgram *program = nullptr;
  ASSERT_EQ(
      ewProgramCreate(kSource.data(), kSource.size(), "test", "main", &program),
      EW_OK);
  EXPECT_EQ(ewProgramSetMemory(program, "least"), EW_OK);
  EXPECT_EQ(ewProgramSetMemory(program, "most"), EW_INVALID_ARGUMENT);
  EXPECT_THAT(ewGetLastError(), HasSubstr("balanced"));
  ewProgramDestroy(program);
}
