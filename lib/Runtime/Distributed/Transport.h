//===- Transport.h - What the runtime needs of MPI --------------*- C++ -*-===//
//
// A library of its own implements this, so that the runtime loads MPI only in a
// process that a launcher has started.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_TRANSPORT_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_TRANSPORT_H

#include "edgewise/Runtime/Runtime.h"

#include <atomic>
#include <chrono>
#include <memory>
#include <span>

namespace edgewise::runtime {

using Seconds = std::chrono::duration<double>;

/// How a member waits for the others.
struct Patience {
  Seconds timeout;
  /// Is called again and again meanwhile, and may throw.
  void (*poll)();
};

/// The members of a group, in its order. Every member must make the same calls.
class Communicator {
public:
  virtual ~Communicator() = default;

  // Each throws, naming the member, if nothing has come from it in time.

  /// Gathers a few bytes from each member.
  virtual void meet(std::span<const char> own, char *all,
                    Patience patience) = 0;
  /// Sends each member a block, and receives one from each.
  virtual void exchange(std::span<const std::span<const char>> sent,
                        std::span<const std::span<char>> received,
                        Patience patience) = 0;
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
  /// Whether a member has given up on messages, which could then meet a later
  /// collective.
  std::atomic<bool> isBroken = false;
};

} // namespace edgewise::runtime

/// Starts MPI, unless the host program has. The transport is never destroyed.
extern "C" EW_API edgewise::runtime::Transport *ewrtOpenTransport();

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_TRANSPORT_H
