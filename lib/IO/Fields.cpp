//===- Fields.cpp - The fields of a line, and their numbers ---------------===//

#include "Fields.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

using namespace edgewise;
using namespace edgewise::io;

//===----------------------------------------------------------------------===//
// Fields
//===----------------------------------------------------------------------===//

static bool isBlank(char c) { return c == ' ' || c == '\t'; }

/// Returns the length of the first field, in which quoted text may hold
/// anything.
template <typename IsEnd>
static size_t measureField(std::string_view text, IsEnd isEnd) {
  size_t length = 0;
  for (bool isQuoted = false;
       length < text.size() && (isQuoted || !isEnd(text[length])); ++length)
    isQuoted ^= text[length] == '"';
  return length;
}

static std::string_view trim(std::string_view text) {
  while (!text.empty() && isBlank(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back()))
    text.remove_suffix(1);
  return text;
}

bool io::isFault(std::string_view field) {
  return std::ranges::count(
      std::array{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"},
      field);
}

static bool startsComment(std::string_view field) {
  return field.starts_with('%') || (field.starts_with('#') && !isFault(field));
}

/// Text may hold spaces, so this looks for the rarest separator first.
static char findSeparatorOfText(std::string_view line) {
  auto has = [&](char wanted) {
    return measureField(line, [&](char c) { return c == wanted; }) <
           line.size();
  };
  if (has('\t') || has(';'))
    return has('\t') ? '\t' : ';';
  Fields words;
  splitFields(line, kBlanks, words);
  bool areDecimal = std::ranges::all_of(words, [](std::string_view word) {
    return word.find(',') == word.npos || isNumber(word);
  });
  return has(',') && (words.size() < 3 || !areDecimal) ? ',' : kBlanks;
}

char io::findSeparator(std::string_view line) {
  line = trim(line);
  size_t length = measureField(
      line, [](char c) { return isBlank(c) || c == ',' || c == ';'; });
  if (length > 0 && !std::isdigit(static_cast<unsigned char>(line[0])))
    return findSeparatorOfText(line);
  // A comma may be the first number's.
  size_t end = std::min(line.find_first_of(";\t "), line.size());
  std::string_view rest = trim(line.substr(end));
  if (length < end && line[end - 1] != ',' && !rest.empty() &&
      !rest.starts_with(',') && !startsComment(rest) &&
      isNumber(line.substr(0, end)))
    length = end;
  line = trim(line.substr(length));
  return line.starts_with(',') || line.starts_with(';') ? line.front()
                                                        : kBlanks;
}

void io::splitFields(std::string_view line, char separator, Fields &fields) {
  fields.clear();
  auto isEnd = [&](char c) {
    return separator == kBlanks ? isBlank(c) : c == separator;
  };
  while (!line.empty()) {
    size_t length = measureField(line, isEnd);
    std::string_view field = trim(line.substr(0, length));
    line.remove_prefix(std::min(length + 1, line.size()));
    bool isQuoted =
        field.size() >= 2 && field.starts_with('"') && field.ends_with('"');
    if (isQuoted)
      field = trim(field.substr(1, field.size() - 2));
    // A spreadsheet quotes a comment too, but that has several words.
    if (startsComment(field) && (fields.empty() || separator == kBlanks) &&
        (!isQuoted || field.find(' ') != field.npos))
      break;
    if (length > 0 || separator != kBlanks)
      fields.push_back(field);
  }
  while (!fields.empty() && fields.back().empty())
    fields.pop_back();
}

std::string io::quote(std::string_view text) {
  constexpr size_t kMaxQuoted = 40;
  std::string shown(text.substr(0, kMaxQuoted));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return concat("'", shown, text.size() > kMaxQuoted ? "...'" : "'");
}

std::string io::toLower(std::string_view text) {
  std::string lower(text);
  for (char &c : lower)
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

template <typename T>
static std::optional<T> parse(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-"))
    field.remove_prefix(1);
  T value = 0;
  const char *end = field.data() + field.size();
  auto [rest, error] = std::from_chars(field.data(), end, value);
  return error == std::errc() && rest == end ? std::optional(value)
                                             : std::nullopt;
}

std::optional<int64_t> io::parseInteger(std::string_view field) {
  return parse<int64_t>(field);
}

static bool mayGroupThousands(std::string_view field) {
  size_t comma = field.find(',');
  if (comma == field.npos || comma + 4 != field.size())
    return false;
  int64_t whole = parse<int64_t>(field.substr(0, comma)).value_or(0);
  return whole != 0 && whole > -1000 && whole < 1000;
}

std::optional<double> io::parseFloat(std::string_view field) {
  if (field.find(',') == field.npos)
    return parse<double>(field);
  std::string pointed(field);
  std::ranges::replace(pointed, ',', '.');
  return mayGroupThousands(field) ? std::nullopt : parse<double>(pointed);
}

int64_t io::readInteger(const Lines &lines, std::string_view field,
                        const char *what, int64_t lowest, int64_t highest) {
  std::optional<int64_t> value = parse<int64_t>(field);
  if (!value)
    if (std::optional<double> real = parseFloat(field);
        real && std::trunc(*real) == *real && std::abs(*real) < 0x1p53)
      value = static_cast<int64_t>(*real);
  if (!value || *value < lowest || *value > highest)
    lines.fail(what, " is ", quote(field), ", but must be an integer from ",
               lowest, " to ", highest);
  return *value;
}

void io::appendNumber(const Lines &lines, std::string_view field,
                      const char *what, Numbers &numbers) {
  if (auto *integers = std::get_if<std::vector<int64_t>>(&numbers)) {
    // The lowest could not be negated.
    if (std::optional<int64_t> value = parse<int64_t>(field); value > INT64_MIN)
      return integers->push_back(*value);
    numbers = std::vector<double>(integers->begin(), integers->end());
  }
  std::optional<double> value = parseFloat(field);
  if (!value)
    lines.fail(what, " is ", quote(field),
               mayGroupThousands(field)
                   ? ", whose comma may be decimal or group thousands; use a "
                     "decimal point and no grouping"
                   : ", but must be a number that float64 can hold");
  std::get<std::vector<double>>(numbers).push_back(*value);
}
