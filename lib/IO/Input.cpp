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

static Input readFile(const std::string &text, EwDType dtype) {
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
    return readNpz(path, key, dtype);
  }

  std::error_code isUnknown;
  uint64_t size = fs::file_size(path, isUnknown);
  auto read = [&](std::span<char> buffer) -> size_t {
    return stream.read(buffer.data(), std::ssize(buffer)).gcount();
  };
  return readNpy({read, isUnknown ? std::nullopt : std::optional(size)}, dtype);
}

Input io::readInput(const std::string &text, const EwParameter &parameter) {
  Input input = isLiteral(text) ? Input{parseLiteral(text, parameter)}
                                : readFile(text, parameter.dtype);
  if (!fitsShape(parameter, input.array.getTensor()))
    throw Error(EW_INVALID_ARGUMENT, "it has the shape ",
                formatShape(input.array.getShape()), ", but the argument has ",
                formatShape(getShape(parameter)));
  return input;
}
