//===- Shards.cpp - A rank's share of the inputs and the results ----------===//

#include "Shards.h"
#include "Inputs.h"
#include "Job.h"

#include <array>
#include <cstring>
#include <numeric>

using namespace edgewise;

/// Rank 0 holds about this much of a result at a time.
constexpr int64_t kJoinedBytes = 2 << 20;

bool edgewise::isSharded(const EwSignature &signature) {
  return countOwnArguments(signature) < signature.numArguments;
}

namespace {
/// Counts the edges into ranges of nodes, which grow until there are few
/// enough.
class Histogram {
public:
  void add(int64_t node) {
    auto number = static_cast<uint64_t>(std::max<int64_t>(node, 0));
    for (; number >> shift >= counts.size(); ++shift)
      for (size_t range = 0; range < counts.size(); ++range)
        counts[range] = 2 * range < counts.size()
                            ? counts[2 * range] + counts[2 * range + 1]
                            : 0;
    ++counts[number >> shift];
    ++total;
  }

  bool isEmpty() const { return total == 0; }

  /// Returns the node before which about `share` of the edges end.
  int64_t findQuantile(double share) const {
    size_t range = 0;
    for (int64_t before = 0; range + 1 < counts.size() &&
                             static_cast<double>(2 * before + counts[range]) <
                                 2 * share * static_cast<double>(total);
         ++range)
      before += counts[range];
    return static_cast<int64_t>(range << shift);
  }

private:
  std::vector<int64_t> counts = std::vector<int64_t>(1 << 16);
  int shift = 0;
  int64_t total = 0;
};
} // namespace

static int64_t getPartBegin(int64_t size, int32_t part) {
  return static_cast<int64_t>(static_cast<__int128>(size) * part /
                              getWorld().size);
}

Shards::Shards(const EwSignature &signature, const Options &options,
               io::InputReader givenReader)
    : signature(signature), options(options), reader(std::move(givenReader)) {
  checkCounts(signature, options);
  for (size_t index = 0; index < options.inputs.size(); ++index) {
    int64_t rows = 0;
    if (signature.arguments[index].split != EW_WHOLE)
      withInput(options, index, [&](const std::string &text) {
        rows = reader.readShape(text, signature.arguments[index])[0];
      });
    fileRows.push_back(rows);
    wholeRows.push_back(namesRank(options.inputs[index]) ? getSum(rows) : rows);
  }
  std::vector<int64_t> cuts = cutNodes();
  cuts.resize(getLaunchedWorld().size);
  cuts.push_back(INT64_MAX);
  firstNode = cuts[getWorld().rank];
  endNode = cuts[getWorld().rank + 1];
  for (const EwParameter &parameter :
       std::span(signature.arguments, signature.numArguments))
    if (parameter.role == EW_EDGE_NUMBERS)
      edgeNumbers[parameter.split] = findEdges(parameter.split);
}

/// Returns each rank's first node.
std::vector<int64_t> Shards::cutNodes() {
  std::vector<int64_t> cuts;
  int64_t numNodes = 0;
  for (size_t index = 0; index < fileRows.size(); ++index) {
    if (signature.arguments[index].split != EW_BY_NODE)
      continue;
    numNodes = std::max(numNodes, wholeRows[index]);
    // Rows that come in shards are cut already.
    if (namesRank(options.inputs[index]) && numNodes == wholeRows[index]) {
      cuts = allgather({fileRows[index]});
      std::exclusive_scan(cuts.begin(), cuts.end(), cuts.begin(), int64_t{0});
    }
  }
  if (!cuts.empty())
    return cuts;

  Histogram histogram;
  std::optional<int64_t> ownEnd;
  for (size_t index = 0; index < fileRows.size(); ++index) {
    if (signature.arguments[index].role != EW_OWNER)
      continue;
    bool isOwn = namesRank(options.inputs[index]);
    ownEnd = isOwn ? ownEnd.value_or(0) : ownEnd;
    withInput(options, index, [&](const std::string &text) {
      reader.scanIndices(text, signature.arguments[index], [&](int64_t node) {
        if (isOwn)
          ownEnd = std::max(*ownEnd - 1, std::min(node, INT64_MAX - 1)) + 1;
        else
          histogram.add(node);
      });
    });
  }
  // So are edges: a rank's nodes end with the last one that its edges reach.
  if (ownEnd) {
    cuts = allgather({*ownEnd});
    std::exclusive_scan(cuts.begin(), cuts.end(), cuts.begin(), int64_t{0},
                        std::ranges::max);
    return cuts;
  }
  for (int32_t rank = 0; rank < getWorld().size; ++rank)
    cuts.push_back(histogram.isEmpty()
                       ? getPartBegin(numNodes, rank)
                       : histogram.findQuantile(1.0 * rank / getWorld().size));
  return cuts;
}

std::vector<int64_t> Shards::findEdges(int32_t split) {
  std::optional<size_t> decider;
  for (size_t index = 0; index < fileRows.size(); ++index)
    if (const EwParameter &own = signature.arguments[index];
        own.split == split && (!decider || own.role == EW_OWNER))
      decider = index;
  if (!decider)
    throw Error(EW_INVALID_ARGUMENT, "cannot shard @", signature.name,
                ": some of its edges come from no argument");

  for (size_t index = 0; index < fileRows.size(); ++index)
    if (signature.arguments[index].split == split &&
        wholeRows[index] != wholeRows[*decider])
      throw Error(EW_INVALID_ARGUMENT, "inputs ", index, " and ", *decider,
                  " both need one row per edge, but they have ",
                  wholeRows[index], " and ", wholeRows[*decider]);

  std::vector<int64_t> numbers;
  int32_t rank = getWorld().rank;
  int64_t begin = getPartBegin(fileRows[*decider], rank),
          end = getPartBegin(fileRows[*decider], rank + 1);
  if (namesRank(options.inputs[*decider])) {
    std::vector<int64_t> counts = allgather({fileRows[*decider]});
    begin = std::reduce(counts.begin(), counts.begin() + rank);
    end = begin + counts[rank];
  } else if (signature.arguments[*decider].role == EW_OWNER) {
    // An invalid destination must reach some rank, which then reports it.
    int64_t edge = 0;
    withInput(options, *decider, [&](const std::string &text) {
      reader.scanIndices(text, signature.arguments[*decider],
                         [&](int64_t node) {
                           node = std::clamp<int64_t>(node, 0, INT64_MAX - 1);
                           if (node >= firstNode && node < endNode)
                             numbers.push_back(edge);
                           ++edge;
                         });
    });
    return numbers;
  }
  numbers.resize(end - begin);
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

static io::Array makeScalar(int64_t value) {
  io::Array scalar(EW_I64, {});
  scalar.getElements<int64_t>()[0] = value;
  return scalar;
}

std::vector<io::Array> Shards::readArguments() {
  std::vector<io::Array> arrays;
  size_t nextSplit = 0;
  for (const EwParameter &parameter :
       std::span(signature.arguments, signature.numArguments)) {
    size_t index = arrays.size();
    if (parameter.role == EW_FIRST_NODE || parameter.role == EW_END_NODE) {
      arrays.push_back(
          makeScalar(parameter.role == EW_FIRST_NODE ? firstNode : endNode));
    } else if (parameter.role == EW_WHOLE_ROWS) {
      while (signature.arguments[nextSplit].split == EW_WHOLE)
        ++nextSplit;
      arrays.push_back(makeScalar(wholeRows[nextSplit++]));
    } else if (parameter.role == EW_EDGE_NUMBERS) {
      const std::vector<int64_t> &numbers = edgeNumbers.at(parameter.split);
      std::ranges::copy(
          numbers, arrays.emplace_back(EW_I64, std::array{std::ssize(numbers)})
                       .getElements<int64_t>()
                       .begin());
    } else if (parameter.split == EW_WHOLE ||
               namesRank(options.inputs[index])) {
      arrays.push_back(readInput(reader, options, index, parameter));
    } else if (parameter.split == EW_BY_NODE) {
      arrays.push_back(readInput(reader, options, index, parameter,
                                 io::Rows::between(firstNode, endNode)));
    } else {
      arrays.push_back(
          readInput(reader, options, index, parameter,
                    io::Rows::listed(edgeNumbers.at(parameter.split))));
    }
  }
  reader = {};
  // Only a result with a row per edge needs these any more.
  std::erase_if(edgeNumbers, [&](const auto &set) {
    return !std::ranges::count(
        std::span(signature.results, signature.numResults), set.first,
        &EwParameter::split);
  });
  return arrays;
}

static io::Array gather(EwTensor rows, int64_t begin, int64_t end,
                        size_t rowBytes) {
  rows.data = static_cast<char *>(rows.data) + begin * rowBytes;
  rows.shape[0] = end - begin;
  EwTensor joined = {};
  throwIfFailed(ewGather(&rows, &joined));
  return io::Array(joined);
}

void Shards::joinRows(const io::Array &result, int32_t split, int64_t begin,
                      int64_t end, const io::Output::Sink &sink) const {
  size_t rowBytes = result.getRowBytes();
  if (split == EW_BY_NODE) {
    auto toOwn = [&](int64_t row) {
      return std::clamp<int64_t>(row - firstNode, 0, result.getShape()[0]);
    };
    return sink(gather(result.getTensor(), toOwn(begin), toOwn(end), rowBytes));
  }

  const std::vector<int64_t> &numbers = edgeNumbers.at(split);
  int64_t first = std::ranges::lower_bound(numbers, begin) - numbers.begin();
  int64_t last = std::ranges::lower_bound(numbers, end) - numbers.begin();
  io::Array rows = gather(result.getTensor(), first, last, rowBytes);
  io::Array places = gather({const_cast<int64_t *>(numbers.data()), EW_I64, 1},
                            first, last, sizeof(int64_t));
  io::Array ordered(rows.getDType(), rows.getShape());
  const char *next = rows.getElements<char>().data();
  for (int64_t place : places.getElements<int64_t>())
    std::memcpy(ordered.getElements<char>().data() + (place - begin) * rowBytes,
                std::exchange(next, next + rowBytes), rowBytes);
  sink(ordered);
}

io::Output Shards::join(const io::Array &result, int32_t split) const {
  io::Output output = io::Output::of(result);
  if (split == EW_WHOLE)
    return output;
  int64_t numRows = output.shape[0] = getSum(output.shape[0]);
  output.produce = [this, &result, split,
                    numRows](const io::Output::Sink &sink) {
    int64_t step =
        result.getRowBytes()
            ? kJoinedBytes / static_cast<int64_t>(result.getRowBytes()) + 1
            : kJoinedBytes;
    for (int64_t begin = 0; begin < numRows; begin += step)
      joinRows(result, split, begin, begin + step, sink);
  };
  return output;
}
