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

Shards::Shards(const EwSignature &signature, const Options &options,
               io::InputReader givenReader)
    : SplitInputs(signature, options, std::move(givenReader)),
      nodes(cutNodes(*this)) {
  for (const EwParameter &parameter :
       std::span(signature.arguments, signature.numArguments))
    if (parameter.role == EW_EDGE_NUMBERS)
      edgeNumbers[parameter.split] = findEdges(parameter.split);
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
    scan(*decider, [&](int64_t node) {
      if (nodes.contains(node))
        numbers.push_back(edge);
      ++edge;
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
      arrays.push_back(makeScalar(parameter.role == EW_FIRST_NODE ? nodes.first
                                                                  : nodes.end));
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
      std::vector<int64_t> listed = nodes.list(wholeRows[index]);
      arrays.push_back(readInput(reader, options, index, parameter,
                                 nodes.owners.empty()
                                     ? io::Rows::between(nodes.first, nodes.end)
                                     : io::Rows::listed(listed)));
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

/// Hands rank 0 the rows `[begin, end)` of a result that is cut into ranges.
static io::Array joinRange(const io::Array &result, int64_t firstNode,
                           int64_t begin, int64_t end) {
  auto toOwn = [&](int64_t row) {
    return std::clamp<int64_t>(row - firstNode, 0, result.getShape()[0]);
  };
  return gather(result.getTensor(), toOwn(begin), toOwn(end),
                result.getRowBytes());
}

/// Like that, for one of which this rank has the rows `numbers`.
static io::Array joinListed(const io::Array &result,
                            std::span<const int64_t> numbers, int64_t begin,
                            int64_t end) {
  size_t rowBytes = result.getRowBytes();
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
  return ordered;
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
    bool isByNode = split == EW_BY_NODE;
    std::vector<int64_t> listed = nodes.list(isByNode ? numRows : 0);
    for (int64_t begin = 0; begin < numRows; begin += step)
      sink(isByNode && nodes.owners.empty()
               ? joinRange(result, nodes.first, begin, begin + step)
               : joinListed(result, isByNode ? listed : edgeNumbers.at(split),
                            begin, begin + step));
  };
  return output;
}
