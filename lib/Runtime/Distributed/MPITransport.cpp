//===- MPITransport.cpp - Collectives over MPI ----------------------------===//

#include "Transport.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <mpi.h>
#include <numeric>
#include <thread>
#include <vector>

using namespace edgewise;
using namespace edgewise::runtime;
using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

/// The last tags that every MPI has. They alone are used on the host program's
/// communicator.
constexpr int kMeetingTag = 32767, kFailureTag = 32766;
constexpr int kDataTag = 0;

/// A longer block travels in pieces, each of which must arrive in time.
constexpr int64_t kPieceBytes = 1 << 26;

/// Ranks that fail together hear of each other within this time.
constexpr auto kFailureWindow = 300ms;

static void check(int result, const char *name) {
  if (result == MPI_SUCCESS)
    return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(result, text, &length);
  throw Error(EW_SYSTEM_ERROR, name, " failed: ", text);
}

#define EDGEWISE_MPI(function, ...) check(function(__VA_ARGS__), #function)

static bool hasFailed(int rank) {
  int isThere = 0;
  EDGEWISE_MPI(MPI_Iprobe, rank, kFailureTag, MPI_COMM_WORLD, &isThere,
               MPI_STATUS_IGNORE);
  return isThere;
}

namespace {
/// Unlike a collective of MPI, these can tell which rank is missing.
class Requests final : public Transfers {
public:
  /// `delay` says what a rank that times out has done.
  explicit Requests(const char *delay) : delay(delay) {}

  /// Returns the request for a transfer with the world's rank `peer`.
  MPI_Request *add(int32_t peer) {
    peers.push_back(peer);
    return &requests.emplace_back();
  }

  void wait(Patience patience) override {
    Clock::time_point start = Clock::now();
    for (size_t index = 0; index < requests.size();) {
      int isDone = 0;
      EDGEWISE_MPI(MPI_Test, &requests[index], &isDone, MPI_STATUS_IGNORE);
      if (isDone) {
        ++index;
        start = Clock::now();
      } else if (hasFailed(MPI_ANY_SOURCE)) {
        throw Error(EW_SYSTEM_ERROR, "another rank has failed");
      } else if (Clock::now() - start > patience.timeout) {
        throw Error(EW_TIMEOUT, "rank ", peers[index], " ", delay, " ",
                    patience.timeout.count(),
                    " seconds; EDGEWISE_TIMEOUT sets that limit");
      } else {
        patience.poll();
      }
    }
  }

private:
  const char *delay;
  std::vector<MPI_Request> requests;
  std::vector<int32_t> peers;
};
} // namespace

/// Swaps `own` with each of `peers` of `communicator`, whose world ranks are
/// `ranks`.
static void meetOn(MPI_Comm communicator, std::span<const int32_t> peers,
                   std::span<const int32_t> ranks, std::span<const char> own,
                   char *all, Patience patience) {
  // After a failure MPI may still use this memory, so it is never freed then.
  size_t count = peers.size(), size = own.size();
  char *memory = new char[(count + 1) * size];
  std::ranges::copy(own, memory + count * size);

  Requests transfers("has not arrived after");
  for (size_t index = 0; index < count; ++index) {
    EDGEWISE_MPI(MPI_Irecv, memory + index * size, size, MPI_BYTE, peers[index],
                 kMeetingTag, communicator, transfers.add(ranks[index]));
    EDGEWISE_MPI(MPI_Isend, memory + count * size, size, MPI_BYTE, peers[index],
                 kMeetingTag, communicator, transfers.add(ranks[index]));
  }
  transfers.wait(patience);
  std::memcpy(all, memory, count * size);
  delete[] memory;
}

/// Calls `body(offset, count)` for each piece of a block.
template <typename Body>
static void forEachPiece(int64_t bytes, Body body) {
  for (int64_t offset = 0; offset < bytes; offset += kPieceBytes)
    body(offset, static_cast<int>(std::min(kPieceBytes, bytes - offset)));
}

namespace {
class Group final : public Communicator {
public:
  Group(MPI_Comm communicator, std::span<const int32_t> ranks)
      : communicator(communicator), ranks(ranks.begin(), ranks.end()),
        members(ranks.size()) {
    std::iota(members.begin(), members.end(), 0);
    EDGEWISE_MPI(MPI_Comm_set_errhandler, communicator, MPI_ERRORS_RETURN);
    EDGEWISE_MPI(MPI_Comm_rank, communicator, &self);
  }

  void meet(std::span<const char> own, char *all, Patience patience) override {
    meetOn(communicator, members, ranks, own, all, patience);
  }
  std::unique_ptr<Transfers>
  start(std::span<const std::span<const char>> sent,
        std::span<const std::span<char>> received) override;

private:
  MPI_Comm communicator;
  std::vector<int32_t> ranks;
  std::vector<int32_t> members;
  int self = 0;
};

class World final : public Transport {
public:
  World();
  void checkCaller() override;
  std::unique_ptr<Communicator> join(std::span<const int32_t> ranks,
                                     Patience patience) override;
  bool announceFailure() override;
};
} // namespace

std::unique_ptr<Transfers>
Group::start(std::span<const std::span<const char>> sent,
             std::span<const std::span<char>> received) {
  auto transfers = std::make_unique<Requests>("has stalled in a transfer for");
  // Each member starts with its successor, so that none is asked by all at
  // once.
  for (size_t step = 1; step < members.size(); ++step) {
    int32_t member = members[(self + step) % members.size()];
    forEachPiece(std::ssize(received[member]), [&](int64_t offset, int count) {
      EDGEWISE_MPI(MPI_Irecv, &received[member][offset], count, MPI_BYTE,
                   member, kDataTag, communicator,
                   transfers->add(ranks[member]));
    });
    forEachPiece(std::ssize(sent[member]), [&](int64_t offset, int count) {
      EDGEWISE_MPI(MPI_Isend, &sent[member][offset], count, MPI_BYTE, member,
                   kDataTag, communicator, transfers->add(ranks[member]));
    });
  }
  return transfers;
}

static void checkNotFinalized() {
  int isOver = 0;
  EDGEWISE_MPI(MPI_Finalized, &isOver);
  if (isOver)
    throw Error(EW_SYSTEM_ERROR, "the host program has finalised MPI");
}

World::World() {
  checkNotFinalized();
  int isStarted = 0, level = 0;
  EDGEWISE_MPI(MPI_Initialized, &isStarted);
  if (!isStarted) {
    EDGEWISE_MPI(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_SERIALIZED,
                 &level);
    EDGEWISE_MPI(MPI_Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    // Finalising waits for all ranks, so one that fails must leave without it.
    on_exit(
        [](int status, void *opaque) {
          auto &world = *static_cast<World *>(opaque);
          int isOver = 0;
          if (status == 0 && !world.isBroken && world.process == getpid() &&
              MPI_Finalized(&isOver) == MPI_SUCCESS && !isOver)
            MPI_Finalize();
        },
        this);
  }
  EDGEWISE_MPI(MPI_Comm_rank, MPI_COMM_WORLD, &rank);
  EDGEWISE_MPI(MPI_Comm_size, MPI_COMM_WORLD, &size);
}

void World::checkCaller() {
  checkNotFinalized();
  int level = 0, isMain = 0;
  EDGEWISE_MPI(MPI_Query_thread, &level);
  EDGEWISE_MPI(MPI_Is_thread_main, &isMain);
  if (!isMain && level < MPI_THREAD_SERIALIZED)
    throw Error(EW_INVALID_ARGUMENT, "MPI was started with ",
                level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE"
                                           : "MPI_THREAD_FUNNELED",
                ", so only its main thread may call a collective; any other "
                "needs MPI_THREAD_SERIALIZED");
}

std::unique_ptr<Communicator> World::join(std::span<const int32_t> ranks,
                                          Patience patience) {
  // Making a communicator has no timeout, so all must first be known to agree.
  std::vector<size_t> hashes(ranks.size());
  size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(ranks.data()), ranks.size_bytes()});
  meetOn(MPI_COMM_WORLD, ranks, ranks,
         {reinterpret_cast<char *>(&hash), sizeof hash},
         reinterpret_cast<char *>(hashes.data()), patience);
  for (size_t index = 0; index < ranks.size(); ++index)
    if (hashes[index] != hash)
      // Both sides see this, and either may be the one that reports it.
      throw Error(EW_INVALID_ARGUMENT, "ranks ", std::min(rank, ranks[index]),
                  " and ", std::max(rank, ranks[index]),
                  " name different groups, or different orders");

  MPI_Group all, group;
  MPI_Comm communicator;
  EDGEWISE_MPI(MPI_Comm_group, MPI_COMM_WORLD, &all);
  EDGEWISE_MPI(MPI_Group_incl, all, ranks.size(), ranks.data(), &group);
  EDGEWISE_MPI(MPI_Comm_create_group, MPI_COMM_WORLD, group, kMeetingTag,
               &communicator);
  EDGEWISE_MPI(MPI_Group_free, &group);
  EDGEWISE_MPI(MPI_Group_free, &all);
  return std::make_unique<Group>(communicator, ranks);
}

/// A rank that has heard of a failure keeps quiet. Of those that announce
/// theirs at the same time, the lowest speaks.
bool World::announceFailure() {
  // A probe may only start the receipt of what is waiting.
  auto hears = [](int other) {
    hasFailed(other);
    return hasFailed(other);
  };
  if (hears(MPI_ANY_SOURCE))
    return false;
  for (int other = 0; other < size; ++other) {
    MPI_Request request;
    EDGEWISE_MPI(MPI_Isend, nullptr, 0, MPI_BYTE, other, kFailureTag,
                 MPI_COMM_WORLD, &request);
    EDGEWISE_MPI(MPI_Request_free, &request);
  }
  for (Clock::time_point end = Clock::now() + kFailureWindow;
       Clock::now() < end; std::this_thread::sleep_for(1ms))
    hasFailed(rank);
  for (int other = 0; other < rank; ++other)
    if (hears(other))
      return false;
  return true;
}

Transport *ewrtOpenTransport() { return new World(); }
