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
