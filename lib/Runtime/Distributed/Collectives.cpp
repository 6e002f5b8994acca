//===- Collectives.cpp - Operations on the blocks of a group --------------===//

#include "Collectives.h"
#include "Runtime/Core/Memory.h"
#include "Runtime/Core/ThreadPool.h"

#include "edgewise/Runtime/Elements.h"
#include "edgewise/Runtime/Error.h"
#include "edgewise/Runtime/Place.h"
#include "edgewise/Runtime/Shapes.h"

#include <array>

using namespace edgewise;
using namespace edgewise::runtime;

static std::string describe(const Offer &offer) {
  static constexpr std::array kNames = {"allgather", "a gather",
                                        "reduce_scatter", "an exchange of rows",
                                        "a return of rows"};
  return concat(kNames[static_cast<size_t>(offer.kind)], " with ",
                ewDTypeGetName(offer.block.dtype), " of shape ",
                formatShape(getShape(offer.block)));
}

[[noreturn]] static void throwDisagreement(Collective &collective,
                                           std::span<const Offer> offers,
                                           size_t member, const char *rule) {
  throw Error(EW_INVALID_ARGUMENT, "rank ", collective.getRank(0), " calls ",
              describe(offers[0]), ", but rank ", collective.getRank(member),
              " calls ", describe(offers[member]), "; ", rule);
}

std::vector<Offer> runtime::agree(Collective &collective, Offer own) {
  if (own.block.rank == 0 || own.block.place != kHost)
    throw Error(EW_INVALID_ARGUMENT,
                "a collective takes a tensor of rank 1 or more on the host");
  std::vector<Offer> offers = collective.meet(own);
  const Offer &first = offers[0];
  for (const Offer &offer : offers)
    if (offer.kind != first.kind || offer.block.dtype != first.block.dtype ||
        !std::ranges::equal(getShape(offer.block).subspan(1),
                            getShape(first.block).subspan(1)))
      throwDisagreement(collective, offers, &offer - offers.data(),
                        "only their numbers of rows may differ");
  return offers;
}

EwTensor runtime::gather(std::span<const int32_t> group, const EwTensor &block,
                         bool isForFirst, const Allocate &allocate) {
  Collective collective(group);
  std::vector<Offer> offers = agree(
      collective,
      {isForFirst ? Offer::Kind::Gather : Offer::Kind::Allgather, block, 0});
  bool receives = !isForFirst || collective.getSelf() == 0;
  EwTensor result = block;
  result.shape[0] = 0;
  std::vector<int64_t> bytes;
  for (const Offer &offer : offers) {
    int64_t rows = receives ? offer.block.shape[0] : 0;
    if (__builtin_add_overflow(result.shape[0], rows, result.shape))
      throw Error(EW_OUT_OF_MEMORY, "the blocks have more than 2^63 rows");
    bytes.push_back(rows * static_cast<int64_t>(getRowBytes(block)));
  }
  collective.prepareTogether([&] { allocate(result); });

  const auto *own = static_cast<const char *>(block.data);
  auto *next = static_cast<char *>(result.data);
  if (!isForFirst) {
    collective.allgather(own, next, bytes);
    return result;
  }
  std::vector<std::span<const char>> sent(offers.size());
  std::vector<std::span<char>> received;
  sent[0] = {own, block.shape[0] * getRowBytes(block)};
  for (int64_t size : bytes)
    next += received.emplace_back(next, size).size();
  collective.exchange(sent, received);
  return result;
}

/// f16 and bf16 are summed in f32 and rounded once, and integers wrap.
template <typename T>
static void sumBlocks(const T *blocks, size_t numBlocks, int64_t size,
                      T *sums) {
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t,
                                 std::conditional_t<sizeof(T) == 2, float, T>>;
  parallelForRanges(size, static_cast<double>(numBlocks),
                    [&](int64_t begin, int64_t end) {
                      for (int64_t index = begin; index < end; ++index) {
                        auto sum = static_cast<Sum>(blocks[index]);
                        for (size_t block = 1; block < numBlocks; ++block)
                          sum += static_cast<Sum>(blocks[block * size + index]);
                        sums[index] = static_cast<T>(sum);
                      }
                    });
}

EwTensor runtime::reduceScatter(std::span<const int32_t> group,
                                const EwTensor &whole, int64_t rows,
                                const Allocate &allocate) {
  Collective collective(group);
  std::vector<Offer> offers =
      agree(collective, {Offer::Kind::ReduceScatter, whole, rows});
  std::vector<int64_t> counts;
  __int128 total = 0;
  for (const Offer &offer : offers) {
    if (offer.block.shape[0] != offers[0].block.shape[0])
      throwDisagreement(collective, offers, counts.size(),
                        "their shapes must be equal");
    total += counts.emplace_back(offer.rows);
  }
  if (total != whole.shape[0] || std::ranges::min(counts) < 0)
    throw Error(EW_INVALID_ARGUMENT, "the members ask for the numbers of rows ",
                formatList(counts),
                ", but they must be 0 or more and add up to ", whole.shape[0]);

  size_t rowBytes = getRowBytes(whole), blockBytes = rows * rowBytes;
  EwTensor result = whole;
  result.shape[0] = rows;
  Buffer<char> blocks;
  collective.prepareTogether([&] {
    blocks = allocateBuffer<char>(offers.size() * blockBytes);
    allocate(result);
  });

  std::vector<std::span<const char>> sent;
  std::vector<std::span<char>> received;
  const auto *next = static_cast<const char *>(whole.data);
  for (int64_t count : counts) {
    received.emplace_back(blocks.get() + sent.size() * blockBytes, blockBytes);
    next += sent.emplace_back(next, count * rowBytes).size();
  }
  collective.exchange(sent, received);
  edgewise::visit(whole.dtype, [&]<typename T>(T) {
    sumBlocks(reinterpret_cast<const T *>(blocks.get()), offers.size(),
              blockBytes / sizeof(T), static_cast<T *>(result.data));
  });
  return result;
}
