//===- RankTest.cpp - Tests of collectives, on three ranks ----------------===//
//
// This program starts and ends MPI itself, as a host program may.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Runtime/Runtime.h"

#include "gmock/gmock.h"

#include <mpi.h>
#include <span>

using testing::ElementsAre;
using testing::HasSubstr;

static int getRank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// Rank `r` brings `r` copies of its number.
static std::vector<int32_t> allgather(std::vector<int32_t> group) {
  std::vector<int32_t> own(getRank(), getRank());
  EwTensor block = {own.data(), EW_I32, 1, {getRank()}}, result = {};
  if (ewAllgather(&block, group.data(), group.size(), &result) != EW_OK)
    return {-1};
  const auto *data = static_cast<int32_t *>(result.data);
  std::vector<int32_t> all(data, data + result.shape[0]);
  ewTensorFree(&result);
  return all;
}

TEST(Ranks, BlocksComeInTheGroupsOrder) {
  EXPECT_THAT(allgather({}), ElementsAre(1, 2, 2));
  EXPECT_THAT(allgather({2, 0, 1}), ElementsAre(2, 2, 1));
}

TEST(Ranks, OnlyMembersTakePart) {
  if (getRank() > 0)
    EXPECT_THAT(allgather({2, 1}), ElementsAre(2, 2, 1));
  else
    EXPECT_THAT(allgather({0}), ElementsAre());
}

TEST(Ranks, ErrorsAreStatusesAfterWhichAllGoOn) {
  EXPECT_THAT(allgather({(getRank() + 1) % 3}), ElementsAre(-1));
  EXPECT_THAT(ewGetLastError(), HasSubstr("but is not in the group"));

  float number = 0;
  EwTensor block = {&number, getRank() == 2 ? EW_I32 : EW_F32, 1, {1}},
           result = {};
  EXPECT_EQ(ewAllgather(&block, nullptr, 0, &result), EW_INVALID_ARGUMENT);
  EXPECT_THAT(ewGetLastError(),
              HasSubstr("but rank 2 calls allgather with i32"));
  EXPECT_THAT(allgather({}), ElementsAre(1, 2, 2));
}

TEST(Ranks, ABlockPast2GiB) {
  if (getRank() == 2)
    return;
  constexpr int64_t kLarge = (int64_t{1} << 31) + 5;
  int64_t size = getRank() == 0 ? kLarge : 1;
  // Untouched pages take no memory.
  auto *own = static_cast<char *>(calloc(size, 1));
  own[size - 1] = static_cast<char>(7 + getRank());
  std::array group = {0, 1};
  EwTensor block = {own, EW_I8, 1, {size}}, result = {};
  ASSERT_EQ(ewAllgather(&block, group.data(), 2, &result), EW_OK);
  ASSERT_EQ(result.shape[0], kLarge + 1);
  EXPECT_THAT(std::span(static_cast<char *>(result.data) + kLarge - 2, 3),
              ElementsAre(0, 7, 8));
  ewTensorFree(&result);
  free(own);
}

/// Comes last, since no collective can follow it.
TEST(Ranks, AMissingMemberTimesOut) {
  MPI_Barrier(MPI_COMM_WORLD);
  ASSERT_EQ(ewSetTimeout(0.2), EW_OK);
  if (getRank() != 0)
    return;
  EXPECT_THAT(allgather({0, 2}), ElementsAre(-1));
  EXPECT_THAT(ewGetLastError(),
              HasSubstr("rank 2 has not arrived after 0.2 seconds"));
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleMock(&argc, argv);
  int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
