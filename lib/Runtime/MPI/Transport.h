//===- Transport.h - What the runtime needs of MPI --------------*- C++ -*-===//
//
// A library of its own implements this, so that the runtime loads MPI only in a
// process that a launcher has started.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_RUNTIME_MPI_TRANSPORT_H
#define EDGEWISE_LIB_RUNTIME_MPI_TRANSPORT_H

#include "edgewise/Runtime/Runtime.h"

#include <chrono>
#include <memory>
#include <span>

namespace edgewise::runtime {

using Seconds = std::chrono::duration<double>;

/// The members of a group, in its order. Every member must make the same calls.
class Communicator {
public:
  virtual ~Communicator() = default;

  /// Gathers a few bytes from each member. Throws, naming it, if one has not
  /// come after `timeout`. The functions below wait without a limit, so a
  /// collective starts with this one.
  virtual void meet(std::span<const char> own, char *all, Seconds timeout) = 0;

  /// Joins blocks of the given sizes.
  virtual void allgather(const char *own, char *all,
                         std::span<const int64_t> bytes) = 0;

  /// Sends each member a block, and receives one from each.
  virtual void exchange(std::span<const std::span<const char>> sent,
                        std::span<const std::span<char>> received) = 0;
};

class Transport {
public:
  virtual ~Transport() = default;

  /// Involves only `ranks`, among which is the caller.
  virtual std::unique_ptr<Communicator> join(std::span<const int32_t> ranks,
                                             Seconds timeout) = 0;

  /// Implements `ewAnnounceFailure`.
  virtual bool announceFailure() = 0;

  int32_t rank = 0;
  int32_t size = 1;
};

} // namespace edgewise::runtime

/// Starts MPI, unless the host program has. The transport is never destroyed.
extern "C" EW_API edgewise::runtime::Transport *ewrtOpenTransport();

#endif // EDGEWISE_LIB_RUNTIME_MPI_TRANSPORT_H
