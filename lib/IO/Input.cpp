//===- Input.cpp - Arguments from the command line ------------------------===//

#include "edgewise/IO/Input.h"

#include "Literal.h"
#include "Npy.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

using namespace edgewise;
using namespace edgewise::io;
namespace fs = std::filesystem;

/// Splits `path:key`. Either may hold colons too, so the file system decides.
static std::pair<std::string, std::optional<std::string>>
splitKey(const std::string &text) {
  std::error_code ignored;
  if (!fs::exists(text, ignored))
    for (size_t at = 0; (at = text.find(':', at + 1)) != std::string::npos;)
      if (fs::is_regular_file(text.substr(0, at), ignored))
        return {text.substr(0, at), text.substr(at + 1)};
  return {text, std::nullopt};
}

/// Calls `reader` on the `.npy` that a file or a literal is, or is turned into.
static void open(const std::string &text, const EwParameter &parameter,
                 const NpyReader &reader) {
  auto readFrom = [](std::istream &stream) {
    return [&](std::span<char> buffer) -> size_t {
      return stream.read(buffer.data(), std::ssize(buffer)).gcount();
    };
  };
  if (isLiteral(text)) {
    std::stringstream stream;
    writeNpy(stream, parseLiteral(text, parameter));
    return reader({readFrom(stream), std::nullopt});
  }

  auto [path, key] = splitKey(text);
  std::ifstream stream(path, std::ios::binary);
  int first = stream.peek();
  if (stream.fail())
    throw Error(EW_INVALID_ARGUMENT,
                "it is not a literal, and cannot be read as a file: ",
                std::strerror(errno));
  // A zip archive starts with "PK".
  if (first == 'P' || key) {
    if (first != 'P')
      throw Error(EW_INVALID_ARGUMENT, "'", path,
                  "' is not an .npz archive, so it has no array '", *key, "'");
    return openNpz(path, key, reader);
  }

  std::error_code isUnknown;
  uint64_t size = fs::file_size(path, isUnknown);
  if (isUnknown)
    return reader({readFrom(stream), std::nullopt});
  reader({readFrom(stream), size, [&](uint64_t count) {
            stream.seekg(static_cast<std::streamoff>(count), std::ios::cur);
          }});
}

static void checkShape(const EwParameter &parameter,
                       std::span<const int64_t> shape, size_t firstAxis) {
  bool fits = shape.size() == getShape(parameter).size();
  for (size_t axis = firstAxis; fits && axis < shape.size(); ++axis)
    fits = parameter.shape[axis] == EW_DYNAMIC ||
           parameter.shape[axis] == shape[axis];
  if (!fits)
    throw Error(EW_INVALID_ARGUMENT, "it has the shape ", formatShape(shape),
                ", but the argument has ", formatShape(getShape(parameter)));
}

Input io::readInput(const std::string &text, const EwParameter &parameter,
                    const Rows &rows) {
  std::optional<Input> input;
  open(text, parameter, [&](const ByteSource &source) {
    input = readNpy(source, parameter.dtype, rows);
  });
  checkShape(parameter, input->array.getShape(), /*firstAxis=*/0);
  return std::move(*input);
}

std::vector<int64_t> io::readShape(const std::string &text,
                                   const EwParameter &parameter) {
  std::vector<int64_t> shape;
  open(text, parameter,
       [&](const ByteSource &source) { shape = readNpyShape(source); });
  checkShape(parameter, shape, /*firstAxis=*/1);
  return shape;
}

void io::scanIndices(const std::string &text, const EwParameter &parameter,
                     const std::function<void(int64_t)> &body) {
  open(text, parameter,
       [&](const ByteSource &source) { scanNpy(source, body); });
}
