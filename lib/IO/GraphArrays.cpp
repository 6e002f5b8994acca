//===- GraphArrays.cpp - Graphs in the files of NumPy and SciPy -----------===//

#include "GraphArrays.h"
#include "NpyHeader.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::io;

using Indices = std::vector<int64_t>;

static GraphFile makeGraph(Indices src, Indices dst) {
  int64_t largest = -1;
  for (const Indices *ends : {&src, &dst})
    for (int64_t node : *ends)
      largest = std::max(largest, node);
  int64_t count = std::min(largest, INT64_MAX - 1) + 1;
  Indices ones(src.size(), 1);
  return {std::move(src), std::move(dst), std::move(ones), count, count};
}

GraphFile io::readEdgeIndex(const ByteSource &source) {
  Array array = readNpy(source, EW_I64).array;
  if (array.getShape().size() != 2 || array.getShape()[0] != 2)
    throw Error(EW_INVALID_ARGUMENT, "it has the shape ",
                formatShape(array.getShape()), ", but edges must be [2, E]");
  std::span ends = array.getElements<int64_t>();
  auto middle = ends.begin() + array.getShape()[1];
  return makeGraph({ends.begin(), middle}, {middle, ends.end()});
}

template <typename T>
static std::vector<T> readMember(const std::string &path, const char *key) {
  std::vector<T> values;
  openNpz(path, key, [&](const ByteSource &source) {
    Array array =
        readNpy(source, std::is_integral_v<T> ? EW_I64 : EW_F64).array;
    values.assign(array.getElements<T>().begin(), array.getElements<T>().end());
  });
  return values;
}

static Numbers readWeights(const std::string &path, const char *key) {
  bool isFloat = false;
  openNpz(path, key, [&](const ByteSource &source) {
    isFloat = readNpyHeader(source).code[0] == 'f';
  });
  return isFloat ? Numbers(readMember<double>(path, key))
                 : Numbers(readMember<int64_t>(path, key));
}

/// Returns the row of each of `count` entries, given the offsets of CSR.
static Indices expand(const Indices &offsets, int64_t count) {
  if (offsets.empty() || offsets[0] != 0 || offsets.back() != count ||
      !std::ranges::is_sorted(offsets))
    throw Error(EW_INVALID_ARGUMENT,
                "the matrix is damaged: indptr must ascend from 0 to ", count);
  Indices rows;
  for (int64_t row = 0; row + 1 < std::ssize(offsets); ++row)
    rows.resize(offsets[row + 1], row);
  return rows;
}

static GraphFile readSparseMatrix(const std::string &path) {
  std::string format(3, ' ');
  openNpz(path, "format", [&](const ByteSource &source) {
    readNpyHeader(source);
    source.read(format);
  });
  Indices shape = readMember<int64_t>(path, "shape");
  if ((format != "csr" && format != "csc" && format != "coo") ||
      shape.size() != 2)
    throw Error(EW_INVALID_ARGUMENT,
                "it holds a sparse array of SciPy, but not a matrix in CSR, "
                "CSC or COO; save its tocsr()");
  GraphFile graph = {.numSrc = shape[1], .numDst = shape[0]};
  if (format == "coo") {
    graph.src = readMember<int64_t>(path, "col");
    graph.dst = readMember<int64_t>(path, "row");
  } else {
    graph.src = readMember<int64_t>(path, "indices");
    graph.dst =
        expand(readMember<int64_t>(path, "indptr"), std::ssize(graph.src));
    if (format == "csc")
      std::swap(graph.src, graph.dst);
  }
  graph.weight = readWeights(path, "data");
  return graph;
}

bool io::holdsGraph(const std::vector<std::string> &keys) {
  auto has = [&](const char *key) { return std::ranges::count(keys, key) > 0; };
  return has("format") || has("edge_index") || (has("src") && has("dst")) ||
         keys.size() == 1;
}

GraphFile io::readGraphArchive(const std::string &path) {
  std::vector<std::string> keys = listNpz(path);
  auto has = [&](const char *key) { return std::ranges::count(keys, key) > 0; };
  if (has("format"))
    return readSparseMatrix(path);
  GraphFile graph;
  if (has("src") && has("dst"))
    graph = makeGraph(readMember<int64_t>(path, "src"),
                      readMember<int64_t>(path, "dst"));
  else
    openNpz(path, keys.size() == 1 ? keys[0] : "edge_index",
            [&](const ByteSource &source) { graph = readEdgeIndex(source); });
  if (has("weight") || has("edge_weight"))
    graph.weight = readWeights(path, has("weight") ? "weight" : "edge_weight");
  if (has("num_nodes")) {
    Indices count = readMember<int64_t>(path, "num_nodes");
    if (count.size() != 1 || count[0] < graph.numSrc)
      throw Error(EW_INVALID_ARGUMENT,
                  "its num_nodes must be one number, and at least ",
                  graph.numSrc);
    graph.numSrc = graph.numDst = count[0];
  }
  return graph;
}
