//===- ArrivalTest.cpp - Tests of sweeps whose sources are on their way ---===//

#include "edgewise/Engine/Compiler.h"

#include "gmock/gmock.h"

#include <array>

using testing::ElementsAre;
using testing::HasSubstr;

namespace {
/// Rows 1 to 3 of `x` are the rank's own. Row 0 of the result needs only two of
/// those, and row 1 one of them and row 4.
class Arrivals : public testing::Test {
protected:
  static constexpr float kUnset = -1;

  void SetUp() override {
    constexpr std::string_view kSource = R"(
      !x = tensor<?xf32>
      !i = tensor<?xi32>
      func.func @main(%x: !x {ew.arriving}, %src: !i {ew.static},
                      %dst: !i {ew.static}) -> tensor<2xf32> {
        %rows = arith.constant 2 : index
        %out = ew.send_u_recv sum %x, %src, %dst out_size %rows
            : (!x, !i, !i) -> tensor<2xf32>
        return %out : tensor<2xf32>
      })";
    EwProgram *program = nullptr;
    ASSERT_EQ(ewProgramCreate(kSource.data(), kSource.size(), "test", "main",
                              &program),
              EW_OK);
    EwCompileOptions options = {};
    ASSERT_EQ(ewProgramCompile(program, &options, &executable), EW_OK);
    ewProgramDestroy(program);
    ASSERT_EQ(ewBindingCreate(ewExecutableGetFunction(executable),
                              &arguments[1], 2, &binding),
              EW_OK);
  }
  void TearDown() override {
    ewBindingDestroy(binding);
    ewExecutableDestroy(executable);
  }

  EwStatus call(bool isBound) {
    auto wait = [](void *context) {
      auto &self = *static_cast<Arrivals *>(context);
      self.resultsAtWait.push_back(self.result);
      self.x[4] = 1000;
      return self.arrives;
    };
    EwArrival arrival = {x.data(), 5,          sizeof(float), 1,
                         3,        own.data(), wait,          this};
    EXPECT_EQ(ewExpectArrivals(&arrival, 1), EW_OK);
    EwTensor target = {result.data(), EW_F32, 1, {2}};
    return isBound ? ewBindingCallInto(binding, arguments.data(), 1, &target, 1,
                                       nullptr)
                   : ewCallInto(ewExecutableGetFunction(executable),
                                arguments.data(), 3, &target, 1, nullptr);
  }

  alignas(64) std::array<float, 2> result = {kUnset, kUnset};
  std::array<float, 5> x = {kUnset, kUnset, kUnset, kUnset, kUnset};
  std::array<float, 3> own = {1, 10, 100};
  std::array<int32_t, 4> src = {1, 3, 2, 4}, dst = {0, 1, 0, 1};
  bool arrives = true;
  std::array<EwTensor, 3> arguments = {{{x.data(), EW_F32, 1, {5}},
                                        {src.data(), EW_I32, 1, {4}},
                                        {dst.data(), EW_I32, 1, {4}}}};
  std::vector<std::array<float, 2>> resultsAtWait;
  EwExecutable *executable = nullptr;
  EwBinding *binding = nullptr;
};
} // namespace

TEST_F(Arrivals, InnerRowsAreSweptFirstAndReadInPlace) {
  ASSERT_EQ(call(/*isBound=*/true), EW_OK);
  EXPECT_THAT(resultsAtWait, ElementsAre(ElementsAre(11, kUnset)));
  EXPECT_THAT(result, ElementsAre(11, 1100));
  EXPECT_THAT(x, ElementsAre(kUnset, kUnset, kUnset, 100, 1000));
}

TEST_F(Arrivals, EdgesThatAreUsedOnceWaitFirst) {
  ASSERT_EQ(call(/*isBound=*/false), EW_OK);
  EXPECT_THAT(resultsAtWait, ElementsAre(ElementsAre(kUnset, kUnset)));
  EXPECT_THAT(result, ElementsAre(11, 1100));
}

TEST_F(Arrivals, RowsThatDoNotComeFailTheCall) {
  arrives = false;
  EXPECT_EQ(call(/*isBound=*/true), EW_SYSTEM_ERROR);
  EXPECT_THAT(ewGetLastError(), HasSubstr("have not arrived"));
}

TEST_F(Arrivals, AResultMustNotOverlapAnArgument) {
  EwTensor target = {&x[3], EW_F32, 1, {2}};
  EXPECT_EQ(
      ewBindingCallInto(binding, arguments.data(), 1, &target, 1, nullptr),
      EW_INVALID_ARGUMENT);
  EXPECT_THAT(ewGetLastError(), HasSubstr("result 0 overlaps argument 0"));
}
