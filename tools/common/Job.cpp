//===- Job.cpp - A tool as one of several ranks ---------------------------===//

#include "Job.h"

#include "edgewise/IO/Array.h"
#include "edgewise/Runtime/Error.h"

#include <iomanip>
#include <iostream>
#include <numeric>
#include <thread>

using namespace edgewise;
using namespace std::chrono_literals;

EwWorld edgewise::getWorld() {
  EwWorld world = {};
  throwIfFailed(ewGetReachableWorld(&world));
  return world;
}

EwWorld edgewise::getLaunchedWorld() {
  EwWorld world = {};
  throwIfFailed(ewGetWorld(&world));
  return world;
}

std::vector<int64_t> edgewise::allgather(std::vector<int64_t> numbers) {
  if (getWorld().size == 1)
    return numbers;
  EwTensor own = {numbers.data(), EW_I64, 1, {std::ssize(numbers)}},
           joined = {};
  throwIfFailed(ewAllgather(&own, nullptr, 0, &joined));
  io::Array all(joined);
  return {all.getElements<int64_t>().begin(), all.getElements<int64_t>().end()};
}

int64_t edgewise::getSum(int64_t own) {
  std::vector<int64_t> all = allgather({own});
  return std::reduce(all.begin(), all.end());
}

int64_t edgewise::getMaximum(int64_t own) {
  return std::ranges::max(allgather({own}));
}

std::string edgewise::expandRank(std::string path) {
  constexpr std::string_view kMark = "{rank}";
  for (size_t at = 0; (at = path.find(kMark, at)) != std::string::npos;)
    path.replace(at, kMark.size(), std::to_string(getLaunchedWorld().rank));
  return path;
}

void edgewise::reportFailure(const std::string &message, bool saysError) {
  EwWorld world = {0, 1};
  if (ewGetReachableWorld(&world) == EW_OK && !ewAnnounceFailure()) {
    // The launcher ends the job as soon as any rank exits.
    std::this_thread::sleep_for(5s);
    return;
  }
  std::cerr << concat(saysError && world.size == 1 ? "" : "error: ",
                      world.size > 1 ? concat("rank ", world.rank, ": ") : "",
                      message, '\n');
}

ExchangeLog::ExchangeLog() {
  auto record = [](const EwExchange *exchange, void *context) {
    std::vector<Entry> &entries = *static_cast<std::vector<Entry> *>(context);
    auto known = std::ranges::find_if(entries, [&](const Entry &entry) {
      return entry.exchange.where == exchange->where &&
             entry.exchange.what == exchange->what &&
             entry.exchange.rowBytes == exchange->rowBytes;
    });
    if (known == entries.end()) {
      entries.push_back({*exchange, 1});
      return;
    }
    known->exchange.allRows += exchange->allRows;
    known->exchange.neededRows += exchange->neededRows;
    ++known->count;
  };
  ewObserveExchanges(record, &entries);
}

std::string ExchangeLog::format() const {
  std::ostringstream text;
  auto printRow = [&](const auto &what, const auto &count, const auto &all,
                      const auto &needed, const auto &way, const auto &where) {
    text << std::left << std::setw(17) << what << std::right << std::setw(5)
         << count << std::setw(16) << all << std::setw(16) << needed << "  "
         << std::left << std::setw(8) << way << where << '\n';
  };
  printRow("exchange", "times", "bytes if all", "bytes if needed", "sent",
           "where");
  for (const auto &[exchange, count] : entries) {
    int64_t all = getSum(exchange.allRows * exchange.rowBytes),
            needed = getSum(exchange.neededRows * exchange.rowBytes);
    printRow(exchange.what, count, all,
             exchange.neededRows < 0 ? "no plan" : std::to_string(needed),
             exchange.isPlanned ? "needed" : "all", exchange.where);
  }
  return text.str();
}
