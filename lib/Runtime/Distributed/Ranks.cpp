//===- Ranks.cpp - The processes of a job, and their groups ---------------===//

#include "Ranks.h"
#include "CallbackTransport.h"
#include "Launcher.h"
#include "Runtime/Core/Interrupt.h"
#include "Runtime/Core/Memory.h"
#include "Runtime/Core/Plugin.h"
#include "Runtime/Core/Status.h"

#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/Shapes.h"

#include <atomic>
#include <numeric>

using namespace edgewise;
using namespace edgewise::runtime;

constexpr double kDefaultTimeout = 600;

static std::mutex mutex;
static std::atomic<double> givenTimeout = 0;
/// The host program's. It is never destroyed at exit.
static std::atomic<Transport *> givenTransport = nullptr;

static void *loadMPIPlugin() {
  // MPI's own plugins look for its symbols.
  constexpr int kMode = RTLD_NOW | RTLD_GLOBAL;
  std::string path = getPluginPath("libEdgewiseMPI.so");
  void *plugin = dlopen(path.c_str(), kMode);
  // A portable wheel may name no library that it lacks, so its plugin needs
  // that of Open MPI 3, 4 or 5 to be there first.
  if (!plugin && dlopen("libmpi.so.40", kMode))
    plugin = dlopen(path.c_str(), kMode);
  if (!plugin)
    throw Error(EW_SYSTEM_ERROR,
                "this process is a rank of a job, but Open MPI cannot be "
                "loaded: ",
                dlerror(),
                "; install it, or add its folder to LD_LIBRARY_PATH");
  return plugin;
}

/// Returns null if this process is alone.
static Transport *getTransport() {
  if (Transport *given = givenTransport)
    return given;
  static Transport *transport = []() -> Transport * {
    if (!getLocalRank())
      return nullptr;
    return reinterpret_cast<decltype(&ewrtOpenTransport)>(
        dlsym(loadMPIPlugin(), "ewrtOpenTransport"))();
  }();
  return transport;
}

EwWorld runtime::getReachableWorld() {
  Transport *transport = getTransport();
  return transport ? EwWorld{transport->rank, transport->size} : EwWorld{0, 1};
}

EwWorld runtime::getWorld() {
  EwWorld world = getReachableWorld();
  if (!givenTransport)
    checkLaunchedSize(world.size);
  return world;
}

void runtime::setTransport(const EwTransport *callbacks) {
  delete givenTransport.exchange(callbacks ? makeTransport(*callbacks).release()
                                           : nullptr);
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

Seconds runtime::getTimeout() {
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

static Patience getPatience() { return {getTimeout(), checkInterrupt}; }

static void checkGroup(std::span<const int32_t> ranks, EwWorld world) {
  auto getName = [&] {
    return "the group " +
           formatList(std::vector<int64_t>(ranks.begin(), ranks.end()));
  };
  std::vector<bool> isMember(world.size);
  for (int32_t rank : ranks) {
    if (rank < 0 || rank >= world.size)
      throw Error(EW_INVALID_ARGUMENT, getName(), " has rank ", rank,
                  ", but the world has ", world.size,
                  world.size == 1 ? " rank, 0; mpirun starts more"
                                  : concat(" ranks, 0 to ", world.size - 1));
    if (isMember[rank])
      throw Error(EW_INVALID_ARGUMENT, getName(), " has rank ", rank, " twice");
    isMember[rank] = true;
  }
  if (!isMember[world.rank])
    throw Error(EW_INVALID_ARGUMENT, "rank ", world.rank,
                " calls a collective, but is not in ", getName());
}

static void checkNotBroken() {
  if (getTransport()->isBroken)
    throw Error(EW_SYSTEM_ERROR,
                "no collective can follow one that a member has missed");
}

/// Runs one step of a collective, and marks the transport broken if it fails.
template <typename Step>
static void runOrBreak(Step step) {
  getTransport()->isBroken = true;
  step();
  getTransport()->isBroken = false;
}

Collective::Collective(std::span<const int32_t> given)
    : ranks(given.begin(), given.end()) {
  EwWorld world = getWorld();
  if (ranks.empty()) {
    ranks.resize(world.size);
    std::iota(ranks.begin(), ranks.end(), 0);
  } else {
    checkGroup(ranks, world);
  }
  self = std::ranges::find(ranks, world.rank) - ranks.begin();
  if (size() > 1)
    join();
}

void Collective::join() {
  // A forked child may find the mutex locked for good.
  if (getTransport()->process != getpid())
    throw Error(EW_INVALID_ARGUMENT,
                "a forked child of a rank cannot take part in a collective");
  getTransport()->checkCaller();
  lock = std::unique_lock(mutex);
  checkNotBroken();
  std::unique_ptr<Communicator> &known = getTransport()->groups[ranks];
  if (!known) {
    Patience patience = getPatience();
    runOrBreak([&] { known = getTransport()->join(ranks, patience); });
  }
  communicator = known.get();
}

void Collective::meet(std::span<const char> own, char *all) {
  if (!communicator)
    return;
  Patience patience = getPatience();
  runOrBreak([&] { communicator->meet(own, all, patience); });
}

void Collective::agreeOnFailure(const std::exception_ptr &failure) {
  std::vector<char> failed = meet<char>(failure != nullptr);
  if (failure)
    std::rethrow_exception(failure);
  if (auto found = std::ranges::find(failed, 1); found != failed.end())
    throw Error(EW_OUT_OF_MEMORY, "rank ", ranks[found - failed.begin()],
                " has no room for a collective");
}

void Collective::allgather(const char *own, char *all,
                           std::span<const int64_t> bytes) {
  std::vector<std::span<const char>> sent(size(), std::span(own, bytes[self]));
  std::vector<std::span<char>> received;
  for (int64_t count : bytes)
    all += received.emplace_back(all, count).size();
  exchange(sent, received);
}

/// Runs a step of a transfer, which cannot be cancelled once it has begun.
template <typename Step>
static void runOrAbandon(std::span<const std::span<char>> received, Step step) {
  try {
    checkNotBroken();
    runOrBreak(step);
  } catch (...) {
    quarantine(received);
    throw;
  }
}

Exchange Collective::start(std::span<const std::span<const char>> sent,
                           std::span<const std::span<char>> received) {
  std::unique_ptr<Transfers> transfers;
  if (communicator)
    runOrAbandon(received,
                 [&] { transfers = communicator->start(sent, received); });
  std::ranges::copy(sent[self], received[self].begin());
  return {std::move(transfers), received};
}

Exchange::~Exchange() {
  if (!transfers)
    return;
  // The failure that has abandoned it is the one to report.
  std::string message = ewGetLastError();
  if (EwStatus status = catchErrors([&] { wait(); }))
    ewrtSetError(status, message.c_str());
}

void Exchange::wait() {
  std::scoped_lock lock(mutex);
  waitInTurn();
}

void Exchange::waitInTurn() {
  if (std::unique_ptr<Transfers> own = std::move(transfers))
    runOrAbandon(received, [&] { own->wait(getPatience()); });
}
