//===- FileKinds.cpp - Files that are taken for graph files ---------------===//

#include "FileKinds.h"
#include "Fields.h"

#include <algorithm>
#include <set>

using namespace edgewise;
using namespace edgewise::io;
using namespace std::string_view_literals;

namespace {
struct Kind {
  size_t offset;
  std::string_view magic;
  const char *description;
};
} // namespace

constexpr const char *kWorkbook = "a workbook; save the sheet as CSV";
constexpr const char *kCompressed =
    "compressed, but not with gzip; unpack it first";

constexpr Kind kBinaryKinds[] = {
    {0, "\xD0\xCF\x11\xE0", kWorkbook},
    {30, "mimetypeapplication/vnd.oasis", kWorkbook},
    {257, "ustar\0"sv, "a tar archive; unpack it, and name the file inside"},
    {257, "ustar  \0"sv, "a tar archive; unpack it, and name the file inside"},
    {0, "7z\xBC\xAF", "a 7z archive; unpack it, and name the file inside"},
    {0, "Rar!\x1A", "a RAR archive; unpack it, and name the file inside"},
    {4, "1AY&SY", kCompressed},
    {0, "\xFD\x37zXZ", kCompressed},
    {0, "\x28\xB5\x2F\xFD", kCompressed},
    {0, "PAR1\x15", "a Parquet file; save it as CSV"},
    {0, "\x89HDF", "an HDF5 file; save its arrays with numpy.save"},
    {0, "\x93NUMPY", "an array of NumPy, and no table"}};

/// These would pass for lists of names.
constexpr std::pair<std::string_view, const char *> kTextKinds[] = {
    {"<?xml", "XML, such as GraphML or GEXF"},
    {"<graphml", "GraphML"},
    {"<gexf", "GEXF"},
    {"graph [", "GML"},
    {"graph\n[", "GML"},
    {"creator \"", "GML"},
    {"*vertices", "Pajek's format"},
    {"*network", "Pajek's format"},
    {"digraph ", "DOT"},
    {"strict digraph ", "DOT"},
    {"strict graph ", "DOT"},
    {"{\"", "JSON"},
    {"{\n", "JSON"},
    {"[[", "JSON"},
    {"[{", "JSON"},
    {"[\n", "JSON"}};

void io::refuseOtherKinds(std::string_view start) {
  for (const Kind &kind : kBinaryKinds)
    if (start.substr(std::min(kind.offset, start.size()))
            .starts_with(kind.magic))
      throw Error(EW_INVALID_ARGUMENT, "it is ", kind.description);
  if (start.starts_with("PK\3\4")) {
    bool isWorkbook = start.find("[Content_Types].xml") != start.npos ||
                      start.find("xl/") != start.npos;
    throw Error(EW_INVALID_ARGUMENT, "it is ",
                isWorkbook
                    ? kWorkbook
                    : "a zip archive; unpack it, and name the file inside");
  }
  std::string text = toLower(start.substr(0, 100));
  text.erase(0, text.find_first_not_of("\xEF\xBB\xBF \t\r\n"));
  for (auto [prefix, name] : kTextKinds)
    if (text.starts_with(prefix))
      throw Error(EW_INVALID_ARGUMENT, "it is ", name,
                  "; convert it to an edge list, as NetworkX's write_edgelist "
                  "does");
}

/// Returns nothing unless the line has only integers up to `most`.
static std::optional<std::vector<int64_t>> readIntegers(std::string_view line,
                                                        int64_t most) {
  Fields fields;
  splitFields(line, kBlanks, fields);
  std::vector<int64_t> numbers;
  for (std::string_view field : fields) {
    std::optional<int64_t> number = parseInteger(field);
    if (!number || *number < 0 || *number > most)
      return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

/// The first line has the numbers of nodes and of edges, and perhaps a code for
/// weights. Line `v` after it lists the neighbours of node `v`, counted from 1.
static bool isMETIS(std::span<const std::string> lines, bool isWhole) {
  auto sizes = readIntegers(lines[0], INT32_MAX);
  if (!sizes || sizes->size() < 2 || sizes->size() > 4)
    return false;
  int64_t numNodes = (*sizes)[0], code = sizes->size() > 2 ? (*sizes)[2] : 0;
  if (!std::set<int64_t>{0, 1, 10, 11}.contains(code))
    return false;
  size_t first = code < 10 ? 0 : sizes->size() > 3 ? (*sizes)[3] : 1;

  std::set<std::pair<int64_t, int64_t>> edges;
  std::set<size_t> lengths;
  int64_t node = 0;
  for (const std::string &line : lines.subspan(1)) {
    if (line.starts_with('%') || (line.empty() && node == numNodes))
      continue;
    auto numbers = readIntegers(line, INT32_MAX);
    if (!numbers || ++node > numNodes)
      return false;
    if (!numbers->empty())
      lengths.insert(numbers->size());
    for (size_t at = first; at < numbers->size(); at += 1 + code % 2) {
      int64_t other = (*numbers)[at];
      if (other == 0 || other == node || other > numNodes)
        return false;
      edges.emplace(node, other);
    }
  }
  int64_t numMirrored = 0;
  for (auto [from, to] : edges) {
    if (to <= node && !edges.contains({to, from}))
      return false;
    numMirrored += to <= node;
  }
  return isWhole ? !edges.empty() && std::ssize(edges) == 2 * (*sizes)[1] &&
                       numMirrored == std::ssize(edges)
                 : numMirrored > node / 2 || lengths.size() > 2;
}

void io::refuseMETIS(std::span<const std::string> lines, bool isWhole) {
  if (isMETIS(lines, isWhole))
    throw Error(EW_INVALID_ARGUMENT,
                "it is a METIS file, with a line of neighbours for each node; "
                "convert it to a line for each edge. If it has those already, "
                "name its columns");
}
