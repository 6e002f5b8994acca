//===- Input.cpp - Arguments from the command line ------------------------===//

#include "edgewise/IO/Input.h"

#include "Fields.h"
#include "GraphArrays.h"
#include "Literal.h"
#include "Npy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

using namespace edgewise;
using namespace edgewise::io;
namespace fs = std::filesystem;

/// Splits `path:key`. Either may hold colons too, so the file system
/// decides.
static std::pair<std::string, std::optional<std::string>>
splitKey(const std::string &text) {
  std::error_code ignored;
  if (!fs::exists(text, ignored))
    for (size_t at = 0; (at = text.find(':', at + 1)) != std::string::npos;)
      if (fs::file_status status = fs::status(text.substr(0, at), ignored);
          fs::exists(status) && !fs::is_directory(status))
        return {text.substr(0, at), text.substr(at + 1)};
  return {text, std::nullopt};
}

static auto readFrom(std::istream &stream) {
  return [&](std::span<char> buffer) -> size_t {
    return stream.read(buffer.data(), std::ssize(buffer)).gcount();
  };
}

/// A zip archive without members has only its end record.
constexpr uintmax_t kEmptyArchiveBytes = 22;

namespace {
enum class Kind { Unknown, Array, Archive, Text };
} // namespace

static Kind findKind(const std::string &path) {
  // Looking into a pipe would use up its bytes.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored))
    return Kind::Unknown;
  std::ifstream stream(path, std::ios::binary);
  std::string magic(4, ' ');
  magic.resize(readFrom(stream)(magic));
  if (magic.empty())
    return Kind::Unknown;
  // It starts with a member or, if it has none, with its end.
  if (std::string_view("PK\3\4").starts_with(magic) || magic == "PK\5\6")
    return Kind::Archive;
  return magic[0] == '\x93' ? Kind::Array : Kind::Text;
}

/// Calls `reader` on `elements` as if they were an `.npy`.
template <typename T>
static void openMemory(std::span<const T> elements,
                       std::span<const int64_t> shape, const NpyReader &reader,
                       EwDType dtype = std::is_integral_v<T> ? EW_I64
                                                             : EW_F64) {
  std::stringstream header;
  writeNpyHeader(header, dtype, shape);
  std::span<const std::byte> rest = std::as_bytes(elements);
  reader({[&](std::span<char> buffer) {
            size_t got = readFrom(header)(buffer);
            size_t count = std::min(buffer.size() - got, rest.size());
            std::ranges::copy(
                rest.first(count),
                std::as_writable_bytes(buffer).subspan(got).begin());
            rest = rest.subspan(count);
            return got + count;
          },
          std::nullopt});
}

static void openNumbers(const Numbers &numbers, std::span<const int64_t> shape,
                        EwDType dtype, const NpyReader &reader) {
  auto openList = [&](const auto &list) {
    openMemory(std::span(list), shape, reader);
  };
  // Text has no type, so even an integer may be rounded to a float.
  const auto *integers = std::get_if<std::vector<int64_t>>(&numbers);
  if (integers && (dtype == EW_F16 || dtype == EW_BF16 || dtype == EW_F32))
    return openList(std::vector<double>(integers->begin(), integers->end()));
  std::visit(openList, numbers);
}

/// Gives a row for each name, padded with zeros, or else a line for each.
static void openNames(const GraphFile &graph, const EwParameter &parameter,
                      const NpyReader &reader) {
  if (graph.names.empty() && !graph.src.empty())
    throw Error(EW_INVALID_ARGUMENT, "its nodes have numbers, and no names");
  size_t width = 0;
  for (const std::string &name : graph.names)
    width = std::max(width, name.size());
  std::string bytes;
  for (const std::string &name : graph.names)
    bytes += parameter.rank == 2 ? name + std::string(width - name.size(), '\0')
                                 : name + '\n';
  std::vector<int64_t> shape = {std::ssize(bytes)};
  if (parameter.rank == 2)
    shape = {std::ssize(graph.names), static_cast<int64_t>(width)};
  openMemory(std::span<const char>(bytes), shape, reader,
             parameter.dtype == EW_I8 ? EW_I8 : EW_UI8);
}

static void openFile(const std::string &path, const NpyReader &reader) {
  std::ifstream stream(path, std::ios::binary);
  if (stream.peek(); stream.fail())
    throw Error(EW_INVALID_ARGUMENT,
                "it is not a literal, and cannot be read as a file: ",
                std::strerror(errno));
  std::error_code isUnknown;
  uint64_t size = fs::file_size(path, isUnknown);
  if (isUnknown)
    return reader({readFrom(stream), std::nullopt});
  reader({readFrom(stream), size, [&](uint64_t count) {
            stream.seekg(static_cast<std::streamoff>(count), std::ios::cur);
          }});
}

/// Digits are a position, and anything else is a heading.
static Column parseColumn(const std::string &text) {
  std::optional<int64_t> position = parseInteger(text);
  return position >= 0 ? Column(static_cast<size_t>(*position)) : Column(text);
}

static std::optional<std::string>
findColumn(const std::optional<std::string> &key) {
  constexpr std::string_view kPrefix = "column=";
  if (!key || !key->starts_with(kPrefix))
    return std::nullopt;
  return key->substr(kPrefix.size());
}

static bool isGraphKey(const std::string &key) {
  return std::ranges::count(
      std::array{"src", "dst", "weight", "num_src", "num_dst", "names"}, key);
}

void InputReader::announce(const std::string &text,
                           const EwParameter &parameter) {
  auto [path, key] = splitKey(text);
  File &file = files[path];
  file.isAnnounced = true;
  file.needsWeight |= key == "weight";
  if (std::optional<std::string> column = findColumn(key);
      column && (parameter.dtype == EW_I32 || parameter.dtype == EW_I64) &&
      !std::ranges::count(file.indexColumns, *column))
    file.indexColumns.push_back(*column);
}

void InputReader::openGraph(const std::string &path, const std::string &key,
                            const EwParameter &parameter,
                            const NpyReader &reader) {
  if (!isGraphKey(key))
    throw Error(EW_INVALID_ARGUMENT, "'", path,
                "' is not an .npz archive, and a graph file has no column '",
                key,
                "', only src, dst, weight, num_src, num_dst, names and "
                "column=HEADING");
  File &file = files[path];
  if (!file.graph) {
    GraphOptions options = {.readsWeight =
                                file.needsWeight || !file.isAnnounced};
    if (file.indexColumns.size() == 2)
      options.ends = {parseColumn(file.indexColumns[0]),
                      parseColumn(file.indexColumns[1])};
    if (Kind kind = findKind(path); kind == Kind::Archive)
      file.graph = readGraphArchive(path);
    else if (kind == Kind::Array)
      openFile(path, [&](auto &source) { file.graph = readEdgeIndex(source); });
    else
      note += file.graph.emplace(readGraphFile(path, options)).note;
  }

  const GraphFile &graph = *file.graph;
  if (key == "names")
    return openNames(graph, parameter, reader);
  if (key.starts_with("num_"))
    return openMemory(
        std::span(key == "num_src" ? &graph.numSrc : &graph.numDst, 1), {},
        reader);
  if (std::span end(key == "src" ? graph.src : graph.dst); key != "weight")
    return openMemory(end, std::array{std::ssize(end)}, reader);
  std::array shape = {
      std::visit([](auto &own) { return std::ssize(own); }, graph.weight)};
  openNumbers(graph.weight, shape, parameter.dtype, reader);
}

void InputReader::openTable(const std::string &path,
                            const std::optional<std::string> &column,
                            const EwParameter &parameter,
                            const NpyReader &reader) {
  File &file = files[path];
  if (const std::vector<std::string> &ends = file.indexColumns;
      ends.size() == 2 && std::ranges::count(ends, column))
    return openGraph(path, ends[0] == column ? "src" : "dst", parameter,
                     reader);
  if (!file.tables.contains(column)) {
    MatrixFile read = readMatrixFile(
        path, column ? std::optional(parseColumn(*column)) : std::nullopt);
    note += file.tables.emplace(column, std::move(read)).first->second.note;
  }
  const MatrixFile &table = file.tables.at(column);
  std::vector shape = {table.numRows, table.numColumns};
  if (parameter.rank < 2 && table.numColumns != 1)
    throw Error(EW_INVALID_ARGUMENT, "it has ", table.numColumns,
                " columns, but the argument has one axis at most; for a graph "
                "file, name its column, as file:src or file:column=HEADING");
  shape.resize(parameter.rank == 0 && table.numRows == 1 ? 0
               : parameter.rank < 2                      ? 1
                                                         : 2);
  openNumbers(table.elements, shape, parameter.dtype, reader);
}

void InputReader::open(const std::string &text, const EwParameter &parameter,
                       const NpyReader &reader) {
  if (isLiteral(text)) {
    std::stringstream stream;
    writeNpy(stream, parseLiteral(text, parameter));
    return reader({readFrom(stream), std::nullopt});
  }

  auto [path, key] = splitKey(text);
  Kind kind = findKind(path);
  if (kind == Kind::Archive) {
    std::vector<std::string> keys = listNpz(path);
    // The reader of text says what any other archive is.
    if (keys.empty() && fs::file_size(path) > kEmptyArchiveBytes)
      readGraphFile(path);
    if (!key || !holdsGraph(keys) || !isGraphKey(*key) ||
        std::ranges::count(keys, key))
      return openNpz(path, key, reader);
  }
  if (std::optional<std::string> column = findColumn(key);
      column || (!key && kind == Kind::Text))
    return openTable(path, column, parameter, reader);
  if (key)
    return openGraph(path, *key, parameter, reader);
  openFile(path, reader);
}

static void checkShape(const EwParameter &parameter,
                       std::span<const int64_t> shape, bool takesAnyRows) {
  EwParameter expected = parameter;
  if (takesAnyRows)
    expected.shape[0] = EW_DYNAMIC;
  if (!fitsShape(getShape(expected), shape))
    throw Error(EW_INVALID_ARGUMENT, "it has the shape ", formatShape(shape),
                ", but the argument has ", formatShape(getShape(parameter)));
}

Input InputReader::read(const std::string &text, const EwParameter &parameter,
                        const Rows &rows) {
  std::optional<Input> input;
  open(text, parameter, [&](const ByteSource &source) {
    input = readNpy(source, parameter.dtype, rows);
  });
  checkShape(parameter, input->array.getShape(), /*takesAnyRows=*/false);
  if (!note.empty())
    input->note = concat(std::exchange(note, ""),
                         input->note.empty() ? "" : "; ", input->note);
  return std::move(*input);
}

std::vector<int64_t> InputReader::readShape(const std::string &text,
                                            const EwParameter &parameter) {
  std::vector<int64_t> shape;
  open(text, parameter,
       [&](const ByteSource &source) { shape = readNpyShape(source); });
  checkShape(parameter, shape, /*takesAnyRows=*/true);
  return shape;
}

void InputReader::scanIndices(const std::string &text,
                              const EwParameter &parameter,
                              const std::function<void(int64_t)> &body) {
  open(text, parameter,
       [&](const ByteSource &source) { scanNpy(source, body); });
}
