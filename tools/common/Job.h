//===- Job.h - A tool as one of several ranks -------------------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_JOB_H
#define EDGEWISE_TOOLS_COMMON_JOB_H

#include "edgewise/Runtime/Runtime.h"

#include <cstdint>
#include <string>
#include <vector>

namespace edgewise {

/// Returns the ranks that this one can reach.
EwWorld getWorld();
/// Like that, but throws unless they are all that the launcher has started.
EwWorld getLaunchedWorld();

/// Returns every rank's `numbers`, one rank after the other.
std::vector<int64_t> allgather(std::vector<int64_t> numbers);

int64_t getSum(int64_t own);
int64_t getMaximum(int64_t own);

inline bool namesRank(const std::string &path) {
  return path.find("{rank}") != std::string::npos;
}

/// Returns `path` with this rank's number in place of `{rank}`.
std::string expandRank(std::string path);

/// Prints `message`, unless another rank has failed too and prints its own.
void reportFailure(const std::string &message, bool saysError);

/// Records the collectives of this thread's calls while it lives.
class ExchangeLog {
public:
  ExchangeLog();
  ExchangeLog(const ExchangeLog &) = delete;
  ExchangeLog &operator=(const ExchangeLog &) = delete;
  ~ExchangeLog() { ewObserveExchanges(nullptr, nullptr); }

  /// Returns a table of the bytes of all ranks, which must all call this.
  std::string format() const;

private:
  struct Entry {
    EwExchange exchange;
    int64_t count;
  };
  std::vector<Entry> entries;
};

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_JOB_H
