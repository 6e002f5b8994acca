//===- CallbackTransport.cpp - Ranks of the host program ------------------===//

#include "CallbackTransport.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::runtime;

namespace {
/// The host program keeps the time, so patience is not needed.
class Group final : public Communicator {
public:
  Group(const EwTransport &callbacks, std::span<const int32_t> ranks)
      : callbacks(callbacks), ranks(ranks.begin(), ranks.end()),
        self(std::ranges::find(ranks, callbacks.world.rank) - ranks.begin()) {}

  void meet(std::span<const char> own, char *all, Patience) override {
    std::vector<std::span<char>> received;
    for (size_t member = 0; member < ranks.size(); ++member)
      received.emplace_back(all + member * own.size(), own.size());
    start(std::vector(ranks.size(), own), received);
    std::ranges::copy(own, received[self].begin());
  }

  std::unique_ptr<Transfers>
  start(std::span<const std::span<const char>> sent,
        std::span<const std::span<char>> received) override {
    if (const char *message = callbacks.exchange(
            callbacks.context, ranks.data(), ranks.size(),
            describe(sent).data(), describe(received).data()))
      throw Error(EW_SYSTEM_ERROR, message);
    return nullptr;
  }

private:
  template <typename Byte>
  std::vector<EwBytes> describe(std::span<const std::span<Byte>> blocks) const {
    std::vector<EwBytes> described;
    for (std::span<Byte> block : blocks)
      described.push_back({const_cast<char *>(block.data()), block.size()});
    described[self] = {};
    return described;
  }

  EwTransport callbacks;
  std::vector<int32_t> ranks;
  size_t self;
};

class World final : public Transport {
public:
  explicit World(const EwTransport &callbacks) : callbacks(callbacks) {
    rank = callbacks.world.rank;
    size = callbacks.world.size;
  }

  void checkCaller() override {}
  std::unique_ptr<Communicator> join(std::span<const int32_t> ranks,
                                     Patience) override {
    return std::make_unique<Group>(callbacks, ranks);
  }
  bool announceFailure() override { return true; }

private:
  EwTransport callbacks;
};
} // namespace

std::unique_ptr<Transport>
runtime::makeTransport(const EwTransport &callbacks) {
  auto [rank, size] = callbacks.world;
  if (!callbacks.exchange)
    throw Error(EW_INVALID_ARGUMENT, "a transport needs an exchange function");
  if (rank < 0 || rank >= size)
    throw Error(EW_INVALID_ARGUMENT, "a transport has the rank ", rank,
                ", but it must be in [0, ", size, ")");
  return std::make_unique<World>(callbacks);
}
