//===- EdgeList.cpp - A table with a row for each edge --------------------===//

#include "EdgeColumns.h"
#include "FileKinds.h"
#include "GraphFormats.h"

#include <algorithm>
#include <unordered_map>

using namespace edgewise;
using namespace edgewise::io;

/// Returns the value of `key` in a dictionary as Python prints it.
static std::optional<std::string_view> findAttribute(std::string_view text,
                                                     const std::string &key) {
  std::string wanted = "'" + key + "': ";
  std::optional<size_t> start;
  int depth = 0;
  char quotation = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (quotation) {
      at += c == '\\';
      quotation = c == quotation ? '\0' : quotation;
    } else if (start && depth == 1 && (c == ',' || c == '}')) {
      return text.substr(*start, at - *start);
    } else if (!start && depth == 1 && text.substr(at).starts_with(wanted)) {
      start = (at += wanted.size() - 1) + 1;
    } else if (c == '\'' || c == '"') {
      quotation = c;
    } else {
      depth += (c == '{' || c == '[' || c == '(') -
               (c == '}' || c == ']' || c == ')');
    }
  }
  return std::nullopt;
}

/// NumPy prints its scalars as `np.float64(2.5)`.
static std::string_view dropTypeName(std::string_view value) {
  size_t open = value.find('(');
  return value.starts_with("np.") && open != value.npos && value.ends_with(')')
             ? value.substr(open + 1, value.size() - open - 2)
             : value;
}

/// Ids that are too long for an integer are names too.
static bool isName(std::string_view cell) {
  return isText(cell) || (!cell.empty() && !parseInteger(cell) &&
                          cell.find_first_not_of("0123456789") == cell.npos);
}

namespace {
class EdgeReader {
public:
  EdgeReader(Lines &lines, Table &table, const GraphOptions &options)
      : lines(lines), table(table), options(options) {}

  GraphFile read();

private:
  void chooseColumnsAndIds();
  int64_t readNode(size_t column, const char *what);
  std::string_view findWeight();
  void checkLinesAbove() const;

  Lines &lines;
  Table &table;
  const GraphOptions &options;
  EdgeColumns columns;
  /// The weight's, if the rows end in dictionaries.
  std::optional<std::string> key;
  bool hasMetKey = false, hasNames = false;
  std::unordered_map<std::string, int64_t> numbers;
  GraphFile graph;
};
} // namespace

void EdgeReader::chooseColumnsAndIds() {
  GraphOptions own = options;
  if (!table.getAttributes().empty()) {
    const auto *name =
        own.weight ? std::get_if<std::string>(&*own.weight) : nullptr;
    key = name ? *name : "weight";
    own.readsWeight = false;
    if (table.getWidth() != 2)
      lines.fail(quote(lines.get()),
                 " must have two nodes before its '{'; if "
                 "names hold spaces, write it with delimiter='\\t'");
  }
  columns = chooseColumns(table, own);
  graph.note = columns.note;
  size_t numTexts =
      table.count(columns.src, isName) + table.count(columns.dst, isName);
  hasNames =
      numTexts > 0 && numTexts >= table.getSampleSize() && table.getWidth() > 1;
  if (hasNames)
    table.expectNames();
}

int64_t EdgeReader::readNode(size_t column, const char *what) {
  std::string_view cell = table[column];
  if (!hasNames)
    return readInteger(lines, cell, what, 0, INT64_MAX - 1);
  if (cell.empty() || isFault(cell))
    lines.fail(what, " is ", quote(cell), ", but must be a node's name");
  std::string name(cell);
  // In quotes, a quote is written twice.
  for (size_t at = 0; (at = name.find("\"\"", at)) != name.npos;)
    name.erase(at++, 1);
  auto [entry, isNew] = numbers.try_emplace(name, std::ssize(numbers));
  if (isNew)
    graph.names.push_back(std::move(name));
  return entry->second;
}

std::string_view EdgeReader::findWeight() {
  if (table.getAttributes().empty() == key.has_value())
    lines.fail(quote(lines.get()), key ? " lacks" : " has",
               " a dictionary, unlike the first edge");
  if (!key || !options.readsWeight)
    return columns.weight ? table[*columns.weight] : "1";
  // As in NetworkX, an edge without a weight has 1.
  std::optional<std::string_view> value =
      findAttribute(table.getAttributes(), *key);
  hasMetKey |= value.has_value();
  return dropTypeName(value.value_or("1"));
}

/// Among names, only the rest of the file can tell an edge from a header.
void EdgeReader::checkLinesAbove() const {
  auto check = [&](const Heading &line, int numAllowed) {
    auto isNode = [&](size_t column) {
      return column < line.cells.size() && numbers.contains(line.cells[column]);
    };
    if (!numAllowed && std::ranges::count(line.text, '"') % 2)
      line.fail(" has an open quote, but a cell cannot span lines");
    if (isNode(columns.src) + isNode(columns.dst) > numAllowed)
      line.fail(" stands above the edges, but names their nodes; as an edge it "
                "needs the others' form, and a header must not be repeated");
  };
  const Cells &header = table.header.cells;
  bool isSure = headsEdges({header.begin(), header.end()}, options);
  check(table.header, isSure);
  for (const Heading &title : table.titles)
    check(title, isSure);
  if (table.comment.cells.size() == table.getWidth())
    check(table.comment, /*numAllowed=*/0);
  if (!table.isAllText || options.ends || key)
    return;
  auto isFirst = [&](int64_t node) { return node <= graph.dst[0]; };
  if (std::none_of(graph.src.begin() + 1, graph.src.end(), isFirst) &&
      std::none_of(graph.dst.begin() + 1, graph.dst.end(), isFirst))
    throw Error(EW_INVALID_ARGUMENT, quote(graph.names[0]), " and ",
                quote(graph.names[graph.dst[0]]),
                " may be a header or an edge; name the ends with ",
                options.endsOption,
                ", by those headings or, for an edge, by their positions");
}

GraphFile EdgeReader::read() {
  bool hasRow = table.advance();
  chooseColumnsAndIds();
  size_t numEnds = std::max(columns.src, columns.dst) + 1;
  if (hasRow && table.getRow().size() < numEnds)
    lines.fail(quote(lines.get()),
               " has too few columns; an edge has a source, a destination and "
               "perhaps a weight");
  for (; hasRow; hasRow = table.advance()) {
    table.checkWidth(numEnds);
    int64_t src = readNode(columns.src, "the source");
    int64_t dst = readNode(columns.dst, "the destination");
    graph.src.push_back(src);
    graph.dst.push_back(dst);
    appendNumber(lines, findWeight(), "the weight", graph.weight);
    graph.numSrc = graph.numDst = std::max({graph.numSrc, src + 1, dst + 1});
  }
  if (key && options.weight && !hasMetKey)
    throw Error(EW_INVALID_ARGUMENT, "no edge has the attribute ", quote(*key));
  if (hasNames)
    checkLinesAbove();
  if (!table.titles.empty() &&
      !headsEdges({table.header.cells.begin(), table.header.cells.end()},
                  options))
    graph.note +=
        concat(graph.note.empty() ? "" : "; ", "took line ",
               table.titles.back().number, " and any above it for titles");
  return std::move(graph);
}

GraphFile io::readEdgeList(Lines &lines, const std::string &comment,
                           const GraphOptions &options) {
  if (std::vector<std::string> start = lines.peek(); !options.ends)
    refuseMETIS(start, lines.hasPeekedAll());
  Table table(lines,
              {[&](const Fields &cells) { return headsEdges(cells, options); },
               comment});
  return EdgeReader(lines, table, options).read();
}
