//===- NpyHeader.cpp - What precedes the elements of an .npy --------------===//

#include "NpyHeader.h"

#include <array>
#include <charconv>
#include <cstring>
#include <regex>

using namespace edgewise;
using namespace edgewise::io;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;
/// NumPy's own limit.
constexpr size_t kMaxHeaderBytes = 10000;

template <typename... Parts>
[[noreturn]] static void fail(const Parts &...message) {
  throw Error(EW_INVALID_ARGUMENT, message...);
}

static std::string readHeaderBytes(const ByteSource &source, size_t size) {
  std::string bytes(size, '\0');
  if (source.read(bytes) < size)
    fail("the file is truncated: it ends inside its header");
  return bytes;
}

namespace {
/// An entry of the header's dictionary.
class Field {
public:
  Field(const char *key, const char *pattern, const char *expected)
      : key(key), expected(expected),
        entry(concat("['\"]", key, "['\"] {0,9}: {0,9}", pattern)) {}

  /// Returns the first group of the pattern.
  std::string find(const std::string &dictionary) const {
    std::smatch match;
    if (!std::regex_search(dictionary, match, entry))
      fail("its header has no '", key, "' that is ", expected);
    return match[1];
  }

private:
  const char *key, *expected;
  std::regex entry;
};
} // namespace

static std::vector<int64_t> parseShape(const std::string &tuple) {
  std::vector<int64_t> shape;
  std::istringstream items(tuple);
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    const char *end = item.data() + item.size();
    auto [rest, error] =
        std::from_chars(item.data(), end, shape.emplace_back());
    // Python 2 ends a long integer with L.
    if (error != std::errc() || shape.back() < 0 ||
        std::string_view(rest, end).find_first_not_of("L ") != item.npos)
      fail("its header gives the shape (", tuple, "), which is not valid");
  }
  return shape;
}

NpyHeader io::readNpyHeader(const ByteSource &source) {
  std::string magic(kMagic.size(), '\0');
  magic.resize(source.read(magic));
  if (magic.empty())
    fail("the file is empty");
  if (!kMagic.starts_with(magic))
    fail("it is not an array as numpy.save or numpy.savez writes them; for a "
         "graph file, name its column, as file:src");
  int version = static_cast<unsigned char>(readHeaderBytes(source, 2).front());
  if (version < 1 || version > 3)
    fail("it has .npy version ", version, "; versions 1 to 3 are supported");

  std::string lengthBytes = readHeaderBytes(source, version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  if (length > kMaxHeaderBytes)
    fail("its header has ", length, " bytes, but the limit is ",
         kMaxHeaderBytes);
  std::string dictionary = readHeaderBytes(source, length);

  static const Field descr("descr", R"(['"]([<>|=][^'"]{1,32}))",
                           "a plain type; records are not supported");
  static const Field order("fortran_order", "(True|False)", "True or False");
  static const Field shape("shape", R"(\(([^)]{0,1000})\))", "a tuple");
  std::string type = descr.find(dictionary);
  return {type.substr(1), type.front() == '>', order.find(dictionary) == "True",
          parseShape(shape.find(dictionary)),
          kMagic.size() + 2 + lengthBytes.size() + length};
}

/// Returns the code under which `dtype` is stored.
static const char *getCode(EwDType dtype) {
  constexpr std::array kCodes = {"f2", "f4", "f4", "f8", "i4",
                                 "i8", "b1", "i1", "u1", "i2"};
  return kCodes[dtype];
}

void io::writeNpyHeader(std::ostream &stream, EwDType dtype,
                        std::span<const int64_t> shape) {
  std::string header = concat("{'descr': '<", getCode(dtype),
                              "', 'fortran_order': False, 'shape': (");
  for (int64_t extent : shape)
    header += concat(extent, ", ");
  header += ")}";
  size_t prefixBytes = kMagic.size() + 4;
  while ((prefixBytes + header.size() + 1) % kHeaderAlignment)
    header += ' ';
  header += '\n';
  stream << kMagic << '\1' << '\0' << static_cast<char>(header.size() & 0xff)
         << static_cast<char>(header.size() >> 8) << header;
}
