//===- Ranks.h - The processes of a job, and their groups -------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_RANKS_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_RANKS_H

#include "Transport.h"

#include <mutex>
#include <optional>
#include <vector>

namespace edgewise::runtime {

/// Loads MPI if a launcher has started this process; else it is alone.
EwWorld getReachableWorld();
/// Like that, but throws unless it is the world that the launcher has started.
EwWorld getWorld();

/// Implements `ewSetTransport`.
void setTransport(const EwTransport *callbacks);

void setTimeout(double seconds);
Seconds getTimeout();

/// Implements `ewAnnounceFailure`.
bool announceFailure();

/// Blocks that are on their way. Those that are received must lie in memory
/// from `allocate`, or else last for good if the exchange fails.
class Exchange {
public:
  Exchange() = default;
  Exchange(std::unique_ptr<Transfers> transfers,
           std::span<const std::span<char>> received)
      : transfers(std::move(transfers)),
        received(received.begin(), received.end()) {}
  Exchange(Exchange &&) = default;
  /// Waits too, since a transfer cannot be cancelled.
  ~Exchange();

  /// Must not be called within a collective.
  void wait();

private:
  friend class Collective;
  void waitInTurn();

  std::unique_ptr<Transfers> transfers;
  std::vector<std::span<char>> received;
};

/// One collective of a group. A process takes part in one at a time.
class Collective {
public:
  /// Empty `ranks` stand for the world. Throws unless they are a group with
  /// this process in it.
  explicit Collective(std::span<const int32_t> ranks = {});

  size_t size() const { return ranks.size(); }
  size_t getSelf() const { return self; }
  int32_t getRank(size_t member) const { return ranks[member]; }

  /// Waits for all members, and returns the `own` of each.
  template <typename T>
  std::vector<T> meet(const T &own) {
    std::vector<T> all(size(), own);
    meet({reinterpret_cast<const char *>(&own), sizeof own},
         reinterpret_cast<char *>(all.data()));
    return all;
  }

  /// Runs `prepare`, and throws on every member if it has thrown on any.
  template <typename Prepare>
  void prepareTogether(Prepare prepare) {
    std::exception_ptr failure;
    try {
      prepare();
    } catch (...) {
      failure = std::current_exception();
    }
    agreeOnFailure(failure);
  }

  /// Joins blocks of the given sizes.
  void allgather(const char *own, char *all, std::span<const int64_t> bytes);
  /// Starts to send each member a block, and to receive one from each.
  Exchange start(std::span<const std::span<const char>> sent,
                 std::span<const std::span<char>> received);
  /// Like that, and waits.
  void exchange(std::span<const std::span<const char>> sent,
                std::span<const std::span<char>> received) {
    start(sent, received).waitInTurn();
  }

private:
  void meet(std::span<const char> own, char *all);
  void agreeOnFailure(const std::exception_ptr &failure);
  void join();

  std::unique_lock<std::mutex> lock;
  std::vector<int32_t> ranks;
  size_t self = 0;
  /// Null for a group of one.
  Communicator *communicator = nullptr;
};

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_RANKS_H
