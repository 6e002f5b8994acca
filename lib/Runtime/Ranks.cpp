//===- Ranks.cpp - The processes of a job, and their groups ---------------===//

#include "Ranks.h"
#include "Plugin.h"

#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/Shapes.h"

#include <atomic>
#include <map>
#include <numeric>

using namespace edgewise;
using namespace edgewise::runtime;

constexpr double kDefaultTimeout = 600;

static std::mutex mutex;
static std::atomic<double> givenTimeout = 0;

/// Messages that a member has given up on could meet a later collective.
static bool isBroken = false;

std::optional<int32_t> runtime::getLocalRank() {
  for (const char *name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"})
    if (const char *text = std::getenv(name))
      return std::max(std::atoi(text), 0);
  if (!std::getenv("PMIX_RANK") && !std::getenv("PMI_RANK"))
    return std::nullopt;
  const char *text = std::getenv("SLURM_LOCALID");
  return text ? std::max(std::atoi(text), 0) : 0;
}

/// Returns null if this process is alone.
static Transport *getTransport() {
  static Transport *transport = []() -> Transport * {
    if (!getLocalRank())
      return nullptr;
    // MPI's own plugins look for its symbols.
    void *library = dlopen(getPluginPath("libEdgewiseMPI.so").c_str(),
                           RTLD_NOW | RTLD_GLOBAL);
    if (!library)
      throw Error(EW_SYSTEM_ERROR,
                  "this process is a rank of a job, but MPI cannot be loaded: ",
                  dlerror());
    return reinterpret_cast<decltype(&ewrtOpenTransport)>(
        dlsym(library, "ewrtOpenTransport"))();
  }();
  return transport;
}

EwWorld runtime::getWorld() {
  Transport *transport = getTransport();
  return transport ? EwWorld{transport->rank, transport->size} : EwWorld{0, 1};
}

bool runtime::announceFailure() {
  Transport *transport = getTransport();
  std::scoped_lock lock(mutex);
  return !transport || transport->announceFailure();
}

void runtime::setTimeout(double seconds) {
  if (!(seconds > 0))
    throw Error(EW_INVALID_ARGUMENT, "a timeout of ", seconds,
                " seconds is not allowed; it must be positive");
  givenTimeout = seconds;
}

static Seconds getTimeout() {
  const char *text = std::getenv("EDGEWISE_TIMEOUT");
  if (givenTimeout > 0 || !text)
    return Seconds(givenTimeout > 0 ? givenTimeout.load() : kDefaultTimeout);
  char *end = nullptr;
  double seconds = std::strtod(text, &end);
  if (*end || !(seconds > 0))
    throw Error(EW_INVALID_ARGUMENT, "EDGEWISE_TIMEOUT is '", text,
                "', but must be a positive number of seconds");
  return Seconds(seconds);
}

static void checkGroup(std::span<const int32_t> ranks, EwWorld world) {
  std::string name =
      "the group " +
      formatList(std::vector<int64_t>(ranks.begin(), ranks.end()));
  std::vector<bool> isMember(world.size);
  for (int32_t rank : ranks) {
    if (rank < 0 || rank >= world.size)
      throw Error(EW_INVALID_ARGUMENT, name, " has rank ", rank,
                  ", but the world has ", world.size,
                  world.size == 1 ? " rank, 0; mpirun starts more"
                                  : concat(" ranks, 0 to ", world.size - 1));
    if (isMember[rank])
      throw Error(EW_INVALID_ARGUMENT, name, " has rank ", rank, " twice");
    isMember[rank] = true;
  }
  if (!isMember[world.rank])
    throw Error(EW_INVALID_ARGUMENT, "rank ", world.rank,
                " calls a collective, but is not in ", name);
}

Collective::Collective(std::span<const int32_t> given)
    : lock(mutex), ranks(given.begin(), given.end()) {
  static auto &communicators =
      *new std::map<std::vector<int32_t>, std::unique_ptr<Communicator>>();
  EwWorld world = getWorld();
  if (ranks.empty()) {
    ranks.resize(world.size);
    std::iota(ranks.begin(), ranks.end(), 0);
  }
  std::unique_ptr<Communicator> &known = communicators[ranks];
  if (!known)
    checkGroup(ranks, world);
  self = std::ranges::find(ranks, world.rank) - ranks.begin();
  if (size() == 1)
    return;
  if (isBroken)
    throw Error(EW_SYSTEM_ERROR,
                "no collective can follow one that a member has missed");
  if (!known) {
    Seconds timeout = getTimeout();
    isBroken = true;
    known = getTransport()->join(ranks, timeout);
    isBroken = false;
  }
  communicator = known.get();
}

void Collective::meet(std::span<const char> own, char *all) {
  if (!communicator)
    return;
  Seconds timeout = getTimeout();
  isBroken = true;
  communicator->meet(own, all, timeout);
  isBroken = false;
}

void Collective::share(const std::exception_ptr &failure) {
  std::vector<char> failed = meet<char>(failure != nullptr);
  if (failure)
    std::rethrow_exception(failure);
  if (auto found = std::ranges::find(failed, 1); found != failed.end())
    throw Error(EW_OUT_OF_MEMORY, "rank ", ranks[found - failed.begin()],
                " has no room for a collective");
}

void Collective::allgather(const char *own, char *all,
                           std::span<const int64_t> bytes) {
  if (communicator)
    communicator->allgather(own, all, bytes);
  else
    std::copy_n(own, bytes[0], all);
}

void Collective::exchange(std::span<const std::span<const char>> sent,
                          std::span<const std::span<char>> received) {
  if (communicator)
    communicator->exchange(sent, received);
  else
    std::ranges::copy(sent[0], received[0].begin());
}
