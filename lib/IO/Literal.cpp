//===- Literal.cpp - Arrays typed on the command line ---------------------===//

#include "Literal.h"

#include "edgewise/Runtime/Elements.h"

#include <charconv>
#include <strings.h>
#include <vector>

using namespace edgewise;
using namespace edgewise::io;

constexpr std::string_view kSpaces = " \t\r\n";

static std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

static std::optional<Number> parseNumber(std::string_view word) {
  for (bool truth : {false, true})
    if (strcasecmp(std::string(word).c_str(), truth ? "true" : "false") == 0)
      return truth;
  if (word.starts_with('+') && !word.starts_with("+-"))
    word.remove_prefix(1);
  Number value = 0;
  // For a long double, libstdc++ may read up to a terminator.
  std::string text(word);
  auto [rest, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || rest != text.data() + text.size())
    return std::nullopt;
  return value;
}

bool io::isLiteral(std::string_view text) {
  text = trim(text);
  return (text.starts_with('[') && text.find(".np") == text.npos) ||
         parseNumber(text).has_value();
}

namespace {
/// Splits nested lists into their shape and their words.
class ListParser {
public:
  explicit ListParser(std::string_view text) : text(text) {
    parseValue(0);
    skipSpaces();
    if (at < text.size())
      fail("expected nothing more");
  }

  const std::vector<int64_t> &getShape() const { return shape; }
  const std::vector<std::string_view> &getWords() const { return words; }

private:
  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...message) const {
    throw Error(EW_INVALID_ARGUMENT, "at character ", at + 1, ": ", message...);
  }

  void skipSpaces() {
    at = std::min(text.find_first_not_of(kSpaces, at), text.size());
  }

  bool consume(char expected) {
    skipSpaces();
    bool isFound = at < text.size() && text[at] == expected;
    at += isFound;
    return isFound;
  }

  void parseValue(size_t depth) {
    bool isList = consume('[');
    if (!rank && !isList)
      rank = depth;
    if (rank && isList != (depth < *rank))
      fail("lists must all be nested ", *rank, " deep");
    if (isList)
      return parseItems(depth);

    size_t end = std::min(text.find_first_of("[], \t\r\n", at), text.size());
    if (end == at)
      fail("expected a number or '['");
    words.push_back(text.substr(at, end - at));
    at = end;
  }

  void parseItems(size_t depth) {
    if (depth == EW_MAX_RANK)
      fail("lists are nested deeper than the limit of ", EW_MAX_RANK);
    if (depth == shape.size())
      shape.push_back(EW_DYNAMIC);

    int64_t length = 0;
    for (; !consume(']'); ++length) {
      if (at == text.size())
        fail("expected ']'");
      parseValue(depth + 1);
      // Commas may be left out, as when NumPy prints an array.
      consume(',');
    }
    if (!rank)
      rank = depth + 1;
    if (shape[depth] != EW_DYNAMIC && shape[depth] != length)
      fail("this list has ", length, " items, but an earlier one has ",
           shape[depth]);
    shape[depth] = length;
  }

  std::string_view text;
  size_t at = 0;
  std::optional<size_t> rank;
  std::vector<int64_t> shape;
  std::vector<std::string_view> words;
};
} // namespace

Array io::parseLiteral(std::string_view text, const EwParameter &parameter) {
  ListParser parser(text);
  std::vector<int64_t> shape = parser.getShape();
  if (parser.getWords().empty())
    for (size_t axis = shape.size(); axis < getShape(parameter).size(); ++axis)
      shape.push_back(std::max<int64_t>(parameter.shape[axis], 0));

  Array array(parameter.dtype, shape);
  visit(parameter.dtype, [&]<typename T>(T) {
    auto next = array.getElements<T>().begin();
    for (std::string_view word : parser.getWords()) {
      std::optional<Number> number = parseNumber(word);
      std::optional<T> element = number ? fromNumber<T>(*number) : std::nullopt;
      if (!element)
        throw Error(EW_INVALID_ARGUMENT, "at character ",
                    word.data() - text.data() + 1, ": '", word,
                    "' is not a value of ", ewDTypeGetName(parameter.dtype));
      *next++ = *element;
    }
  });
  return array;
}
