//===- Input.cpp - Arguments from the command line ------------------------===//

#include "edgewise/IO/Input.h"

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

static bool isZipArchive(const std::string &path) {
  // Looking into a pipe would use up its bytes.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored))
    return false;
  std::ifstream stream(path, std::ios::binary);
  std::string magic(4, ' ');
  magic.resize(readFrom(stream)(magic));
  // It starts with a member or, if it has none, with its end.
  return !magic.empty() &&
         (std::string_view("PK\3\4").starts_with(magic) || magic == "PK\5\6");
}

/// Calls `reader` on `elements` as if they were an `.npy`.
template <typename T>
static void openMemory(std::span<const T> elements,
                       std::span<const int64_t> shape,
                       const NpyReader &reader) {
  std::stringstream header;
  writeNpyHeader(header, std::is_integral_v<T> ? EW_I64 : EW_F64, shape);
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

void InputReader::openColumn(const std::string &path, const std::string &key,
                             EwDType dtype, const NpyReader &reader) {
  if (!std::ranges::count(
          std::array{"src", "dst", "weight", "num_src", "num_dst"}, key))
    throw Error(EW_INVALID_ARGUMENT, "'", path,
                "' is not an .npz archive, and a graph file has no column '",
                key, "', only src, dst, weight, num_src and num_dst");
  if (!graphs.contains(path))
    graphs.emplace(path, readGraphFile(path));
  const GraphFile &graph = graphs.at(path);

  auto openList = [&](const auto &list) {
    openMemory(std::span(list), std::array{std::ssize(list)}, reader);
  };
  if (key.starts_with("num_"))
    return openMemory(
        std::span(key == "num_src" ? &graph.numSrc : &graph.numDst, 1), {},
        reader);
  if (key != "weight")
    return openList(key == "src" ? graph.src : graph.dst);
  // Text has no type, so even an integer may be rounded to a float.
  const auto *integers = std::get_if<std::vector<int64_t>>(&graph.weight);
  if (integers && (dtype == EW_F16 || dtype == EW_BF16 || dtype == EW_F32))
    return openList(std::vector<double>(integers->begin(), integers->end()));
  std::visit(openList, graph.weight);
}

void InputReader::open(const std::string &text, const EwParameter &parameter,
                       const NpyReader &reader) {
  if (isLiteral(text)) {
    std::stringstream stream;
    writeNpy(stream, parseLiteral(text, parameter));
    return reader({readFrom(stream), std::nullopt});
  }

  auto [path, key] = splitKey(text);
  if (isZipArchive(path))
    return openNpz(path, key, reader);
  if (key)
    return openColumn(path, *key, parameter.dtype, reader);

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
