//===- Format.cpp - Printing arrays as NumPy does by default --------------===//

#include "edgewise/IO/Output.h"
#include "edgewise/Runtime/Elements.h"

#include <charconv>
#include <vector>

using namespace edgewise;
using namespace edgewise::io;

constexpr size_t kLineWidth = 75;
/// Larger arrays show only the first and last few items of each axis.
constexpr size_t kMaxFullSize = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr int kMaxFractionDigits = 8;

using Words = std::vector<std::string>;

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

static std::string print(double value, std::chars_format style, int digits) {
  std::string text(512, '\0');
  char *begin = text.data();
  text.resize(
      std::to_chars(begin, begin + text.size(), value, style, digits).ptr -
      begin);
  return std::isnan(value) ? "nan" : text;
}

/// Returns the fewest digits after the point, up to `most`, that tell `value`
/// from its neighbours in `T`, not counting zeros at the end.
template <typename T>
static int countDigits(double value, std::chars_format style, int most) {
  auto parse = [&](int digits) {
    return std::strtod(print(value, style, digits).c_str(), nullptr);
  };
  double rounded = parse(most);
  int digits = 0;
  while (parse(digits) != rounded &&
         toNumber(static_cast<T>(parse(digits))) != value)
    ++digits;
  return digits;
}

/// Values from here on get an exponent, as their last digits would be noise.
template <typename T>
static double getPositionalLimit(double limitOfDouble) {
  return sizeof(T) == 2 ? 1e3 : sizeof(T) == 4 ? 1e6 : limitOfDouble;
}

template <typename T>
static std::string formatFloatScalar(double value) {
  constexpr int kAllDigits = 21;
  double magnitude = std::abs(value);
  if (!std::isfinite(value))
    return print(value, std::chars_format::fixed, 0);
  bool isPositional = value == 0 || (magnitude >= 1e-4 &&
                                     magnitude < getPositionalLimit<T>(1e16));
  auto style =
      isPositional ? std::chars_format::fixed : std::chars_format::scientific;
  return print(
      value, style,
      std::max<int>(countDigits<T>(value, style, kAllDigits), isPositional));
}

template <typename T>
static bool needsExponents(const std::vector<double> &values) {
  double least = INFINITY, most = 0;
  for (double value : values) {
    if (std::isfinite(value) && value != 0) {
      least = std::min(least, std::abs(value));
      most = std::max(most, std::abs(value));
    }
  }
  return most >= getPositionalLimit<T>(1e8) || least < 1e-4 ||
         most / least > 1e3;
}

/// Prints floats with their points, and any exponents, lined up.
template <typename T>
static Words formatFloats(const std::vector<double> &values) {
  bool hasExponents = needsExponents<T>(values);
  auto style =
      hasExponents ? std::chars_format::scientific : std::chars_format::fixed;
  std::vector<int> digits;
  digits.reserve(values.size());
  for (double value : values)
    digits.push_back(std::isfinite(value)
                         ? countDigits<T>(value, style, kMaxFractionDigits)
                         : 0);
  int mostDigits = std::ranges::max(digits);
  bool hasLongExponent = std::ranges::any_of(values, [](double value) {
    return std::isfinite(value) && value != 0 &&
           (std::abs(value) >= 1e100 || std::abs(value) < 1e-99);
  });

  Words words;
  for (size_t index = 0; index < values.size(); ++index) {
    int shown = hasExponents ? mostDigits : digits[index];
    std::string &word = words.emplace_back(print(values[index], style, shown));
    if (!std::isfinite(values[index]))
      continue;
    if (shown == 0)
      word.insert(std::min(word.find('e'), word.size()), ".");
    word.append(mostDigits - shown, ' ');
    if (hasLongExponent && word[word.size() - 4] == 'e')
      word.insert(word.size() - 2, "0");
  }
  return words;
}

/// Returns the elements at `offsets` as words of one width.
template <typename T>
static Words formatElements(const Array &array,
                            const std::vector<size_t> &offsets) {
  using Printed = std::conditional_t<std::is_same_v<T, BFloat16>, float, T>;
  std::span<const T> elements = array.getElements<const T>();
  Words words;
  std::vector<double> floats;
  for (size_t offset : offsets) {
    if constexpr (std::is_same_v<T, bool>)
      words.emplace_back(elements[offset] ? "True" : "False");
    else if constexpr (std::is_integral_v<T>)
      words.push_back(std::to_string(elements[offset]));
    else
      floats.push_back(static_cast<double>(toNumber(elements[offset])));
  }
  if constexpr (!std::is_integral_v<T>)
    words = array.getShape().empty()
                ? Words{formatFloatScalar<Printed>(floats.front())}
                : formatFloats<Printed>(floats);

  size_t width = std::ranges::max(words, {}, &std::string::size).size();
  for (std::string &word : words)
    word.insert(0, width - word.size(), ' ');
  return words;
}

//===----------------------------------------------------------------------===//
// Brackets and lines
//===----------------------------------------------------------------------===//

namespace {
class Layout {
public:
  explicit Layout(const Array &array)
      : shape(array.getShape()), isSummary(array.getSize() > kMaxFullSize) {}

  /// Returns the offsets of the elements that are shown, in order.
  std::vector<size_t> getShownOffsets() const {
    std::vector<size_t> offsets = {0};
    for (int64_t extent : shape) {
      std::vector<size_t> longer;
      for (size_t offset : offsets)
        for (int64_t position : getPositions(extent))
          if (position != kGap)
            longer.push_back(offset * extent + position);
      offsets = std::move(longer);
    }
    return offsets;
  }

  /// Lays out the axes from `axis` on, taking words from `next`.
  std::string arrange(size_t axis, Words::const_iterator &next) const {
    if (axis == shape.size())
      return *next++;
    size_t indent = axis + 1;
    size_t numInner = shape.size() - indent;
    std::string text = "[";
    size_t column = indent;
    for (int64_t position : getPositions(shape[axis])) {
      std::string item = position == kGap ? "..." : arrange(axis + 1, next);
      bool fits =
          numInner == 0 && column + 1 + item.size() <= kLineWidth - indent;
      if (position != 0 && fits) {
        text += ' ';
        ++column;
      } else if (position != 0) {
        text.erase(text.find_last_not_of(' ') + 1);
        text.append(std::max<size_t>(numInner, 1), '\n').append(indent, ' ');
        column = indent;
      }
      text += item;
      column += item.size();
    }
    return text + "]";
  }

private:
  static constexpr int64_t kGap = -1;

  std::vector<int64_t> getPositions(int64_t extent) const {
    std::vector<int64_t> positions;
    for (int64_t position = 0; position < extent; ++position) {
      if (isSummary && extent > 2 * kEdgeItems && position == kEdgeItems) {
        positions.push_back(kGap);
        position = extent - kEdgeItems;
      }
      positions.push_back(position);
    }
    return positions;
  }

  std::span<const int64_t> shape;
  bool isSummary;
};
} // namespace

std::string io::format(const Array &array) {
  if (array.getSize() == 0)
    return "[]";
  Layout layout(array);
  Words words = visit(array.getDType(), [&]<typename T>(T) {
    return formatElements<T>(array, layout.getShownOffsets());
  });
  auto next = words.cbegin();
  return layout.arrange(0, next);
}
