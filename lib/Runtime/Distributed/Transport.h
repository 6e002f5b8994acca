//===- Transport.h - How ranks reach each other -----------------*- C++ -*-===//
//
// One implementation calls the host program. MPI's is a library of its own, so
// that the runtime loads it only in a process that a launcher has started.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_TRANSPORT_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_TRANSPORT_H

#include "edgewise/Runtime/Runtime.h"

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <span>
#include <unistd.h>
#include <vector>

namespace edgewise::runtime {

using Seconds = std::chrono::duration<double>;

/// How a member waits for the others.
struct Patience {
  Seconds timeout;
  /// Is called again and again meanwhile, and may throw.
  void (*poll)();
};

/// Sends and receipts that are under way.
class Transfers {
public:
  virtual ~Transfers() = default;

  /// Throws, naming the member, if nothing has come from it in time.
  virtual void wait(Patience patience) = 0;
};

/// The members of a group, in its order. Every member must make the same calls.
class Communicator {
public:
  virtual ~Communicator() = default;

  /// Gathers a few bytes from each member, and throws as `Transfers` do.
  virtual void meet(std::span<const char> own, char *all,
                    Patience patience) = 0;
  /// Starts to send each other member a block, and to receive one from each.
  /// Returns null if that has ended already.
  virtual std::unique_ptr<Transfers>
  start(std::span<const std::span<const char>> sent,
        std::span<const std::span<char>> received) = 0;
};

class Transport {
public:
  virtual ~Transport() = default;

  /// Throws unless this thread may communicate.
  virtual void checkCaller() = 0;
  /// Involves only `ranks`, among which is the caller.
  virtual std::unique_ptr<Communicator> join(std::span<const int32_t> ranks,
                                             Patience patience) = 0;

  /// Implements `ewAnnounceFailure`.
  virtual bool announceFailure() = 0;

  int32_t rank = 0;
  int32_t size = 1;
  /// A forked child is no rank.
  pid_t process = getpid();
  /// Whether a member has given up on messages, which could then meet a later
  /// collective.
  std::atomic<bool> isBroken = false;
  /// The groups that have been joined, by their ranks.
  std::map<std::vector<int32_t>, std::unique_ptr<Communicator>> groups;
};

} // namespace edgewise::runtime

/// Starts MPI, unless the host program has. The transport is never destroyed.
extern "C" EW_API edgewise::runtime::Transport *ewrtOpenTransport();

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_TRANSPORT_H
