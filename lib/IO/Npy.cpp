//===- Npy.cpp - The elements of an .npy ----------------------------------===//

#include "Npy.h"
#include "NpyHeader.h"

#include "edgewise/Runtime/Elements.h"

#include <array>
#include <cstring>
#include <iomanip>
#include <numeric>
#include <vector>

using namespace edgewise;
using namespace edgewise::io;

static_assert(std::endian::native == std::endian::little);

/// Elements are read this many at a time, where they cannot be read in place.
constexpr size_t kChunkSize = 1 << 14;

/// Calls `body` with a zero of the C++ type that stands for `code`.
template <typename Body>
static void visitCode(const std::string &code, Body body) {
  bool isKnown = false;
  auto tryCode = [&](std::string_view candidate, auto zero) {
    isKnown |= code == candidate;
    if (code == candidate)
      body(zero);
  };
  tryCode("b1", uint8_t{});
  tryCode("u1", uint8_t{});
  tryCode("u2", uint16_t{});
  tryCode("u4", uint32_t{});
  tryCode("u8", uint64_t{});
  tryCode("i1", int8_t{});
  tryCode("i2", int16_t{});
  tryCode("i4", int32_t{});
  tryCode("i8", int64_t{});
  tryCode("f2", _Float16{});
  tryCode("f4", float{});
  tryCode("f8", double{});
  if (!isKnown)
    throw Error(
        EW_INVALID_ARGUMENT, "it holds elements of NumPy's type '", code,
        "'; only bool, integers, float16, float32 and float64 are supported");
}

static std::string getTypeName(const std::string &code) {
  const char *kind = code[0] == 'f' ? "float" : code[0] == 'i' ? "int" : "uint";
  return code[0] == 'b' ? "bool" : concat(kind, 8 * (code[1] - '0'));
}

namespace {
/// Reads the data that follows a header.
class DataReader {
public:
  DataReader(const ByteSource &source, const NpyHeader &header,
             size_t elementBytes)
      : source(source), header(header), elementBytes(elementBytes) {
    Number bytes = elementBytes;
    for (int64_t extent : header.shape)
      bytes *= extent;
    expectedBytes = bytes;
    // Before memory is allocated for what a damaged header claims.
    if (source.size && *source.size < header.bytes + bytes)
      failTruncated(*source.size - std::min(*source.size, header.bytes));
  }

  size_t getElementBytes() const { return elementBytes; }

  /// Fills `bytes` with the next elements, in this machine's byte order.
  void read(std::span<char> bytes) {
    size_t got = source.read(bytes);
    numRead += got;
    if (got < bytes.size())
      failTruncated(numRead);
    if (header.isBigEndian)
      for (size_t at = 0; at < bytes.size(); at += elementBytes)
        std::ranges::reverse(bytes.subspan(at, elementBytes));
  }

  /// Passes over what has not been read, if the source checks it.
  void finish() {
    if (!source.finish)
      return;
    skip(static_cast<uint64_t>(expectedBytes) - numRead);
    source.finish();
  }

  /// Passes over `count` bytes.
  void skip(uint64_t count) {
    if (source.skip) {
      numRead += count;
      return source.skip(count);
    }
    std::vector<char> dropped(
        std::min<uint64_t>(count, kChunkSize * elementBytes));
    for (; count > 0; count -= dropped.size()) {
      dropped.resize(std::min<uint64_t>(count, dropped.size()));
      read(dropped);
    }
  }

private:
  [[noreturn]] void failTruncated(uint64_t present) const {
    throw Error(EW_INVALID_ARGUMENT,
                "the file is truncated: ", getTypeName(header.code),
                " of shape ", formatShape(header.shape), " needs ", std::fixed,
                std::setprecision(0), expectedBytes,
                " bytes of data, but there are ", present);
  }

  const ByteSource &source;
  const NpyHeader &header;
  size_t elementBytes;
  Number expectedBytes;
  uint64_t numRead = 0;
};

/// Walks the elements of a row-major array in the order of the file.
class Cursor {
public:
  explicit Cursor(const NpyHeader &header) : shape(header.shape) {
    size_t stride = 1;
    for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
      axes.push_back({shape[axis], stride, 0});
    if (header.isFortranOrder)
      std::ranges::reverse(axes);
  }

  size_t getOffset() const { return offset; }

  std::string formatIndex() const {
    std::vector<int64_t> index(shape.size());
    size_t rest = offset;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      index[axis] = static_cast<int64_t>(rest % shape[axis]);
    return formatShape(index);
  }

  void advance() {
    for (Axis &axis : axes) {
      offset += axis.stride;
      if (++axis.position < axis.extent)
        return;
      offset -= axis.stride * std::exchange(axis.position, 0);
    }
  }

private:
  struct Axis {
    int64_t extent;
    size_t stride;
    int64_t position;
  };

  std::span<const int64_t> shape;
  /// The fastest first.
  std::vector<Axis> axes;
  size_t offset = 0;
};

/// The rows that are wanted of those that a file has.
class Selection {
public:
  Selection(const Rows &rows, const NpyHeader &header) : shape(header.shape) {
    // A scalar has no rows to choose from.
    if (shape.empty())
      return;
    int64_t numRows = shape[0];
    begin = std::min(rows.begin, numRows);
    size = std::min(rows.end, numRows) - begin;
    if (rows.numbers) {
      numbers = rows.numbers->data();
      size = std::ranges::lower_bound(*rows.numbers, numRows) -
             rows.numbers->begin();
    }
    shape[0] = size;
  }

  int64_t getSize() const { return size; }
  std::span<const int64_t> getShape() const { return shape; }
  bool isRange() const { return !numbers; }
  int64_t getRow(int64_t place) const {
    return numbers ? numbers[place] : begin + place;
  }

  /// Returns the place of `row` among the wanted ones. It is quick if the rows
  /// ascend from call to call.
  std::optional<int64_t> find(int64_t row) {
    if (next > 0 && row <= getRow(next - 1))
      next = 0;
    while (next < size && getRow(next) < row)
      ++next;
    return next < size && getRow(next) == row ? std::optional(next)
                                              : std::nullopt;
  }

private:
  std::vector<int64_t> shape;
  int64_t begin = 0, size = 1, next = 0;
  const int64_t *numbers = nullptr;
};
} // namespace

/// Reads rows that are stored as `array` holds them.
static void readAsStored(DataReader &reader, const Selection &selection,
                         const Array &array) {
  std::span<char> bytes = array.getElements<char>();
  if (bytes.empty())
    return;
  size_t rowBytes = bytes.size() / selection.getSize();
  if (selection.isRange()) {
    reader.skip(selection.getRow(0) * rowBytes);
    return reader.read(bytes);
  }
  // A chunk runs from one wanted row to another.
  std::vector<char> chunk;
  for (int64_t place = 0, numPassed = 0; place < selection.getSize();) {
    int64_t first = selection.getRow(place), end = place + 1;
    while (end < selection.getSize() &&
           (selection.getRow(end) - first) * rowBytes < kChunkSize)
      ++end;
    reader.skip((first - numPassed) * rowBytes);
    numPassed = selection.getRow(end - 1) + 1;
    chunk.resize((numPassed - first) * rowBytes);
    reader.read(chunk);
    for (; place < end; ++place)
      std::memcpy(&bytes[place * rowBytes],
                  &chunk[(selection.getRow(place) - first) * rowBytes],
                  rowBytes);
  }
}

/// Calls `body` on the bytes of each element, in the order of the file.
template <typename Body>
static void forEachElement(DataReader &reader, const NpyHeader &header,
                           Body body) {
  size_t step = reader.getElementBytes();
  size_t size = std::accumulate(header.shape.begin(), header.shape.end(), step,
                                std::multiplies<>());
  std::vector<char> chunk;
  for (size_t done = 0; done < size; done += chunk.size()) {
    chunk.resize(std::min(kChunkSize * step, size - done));
    reader.read(chunk);
    for (size_t at = 0; at < chunk.size(); at += step)
      body(&chunk[at]);
  }
}

template <typename T>
static T load(const char *bytes) {
  T element;
  std::memcpy(&element, bytes, sizeof element);
  return element;
}

namespace {
enum class Converted { Exactly, Rounded, NotAtAll };
} // namespace

/// Converts one element. Only a float may be rounded, to a narrower float.
template <typename From, typename To>
static Converted convert(const char *from, char *to) {
  constexpr bool kMayRound = !std::is_integral_v<From> &&
                             !std::is_integral_v<To> &&
                             sizeof(From) > sizeof(To);
  Number value = toNumber(load<From>(from));
  std::optional<To> converted = fromNumber<To>(value);
  if (!converted)
    return Converted::NotAtAll;
  std::memcpy(to, &*converted, sizeof(To));
  if (toNumber(*converted) == value || std::isnan(value))
    return Converted::Exactly;
  return kMayRound ? Converted::Rounded : Converted::NotAtAll;
}

[[noreturn]] static void refuseElement(const NpyHeader &header,
                                       const Cursor &cursor, const char *bytes,
                                       const char *toName) {
  Number value = 0;
  visitCode(header.code,
            [&]<typename From>(From) { value = toNumber(load<From>(bytes)); });
  throw Error(EW_INVALID_ARGUMENT, "it holds ", getTypeName(header.code),
              ", and its element ", cursor.formatIndex(), " = ",
              std::setprecision(20), value, " would change as ", toName);
}

/// Reads elements one by one into `array`. Returns a note if any is rounded.
/// As a template, this would be compiled for over a hundred pairs of types.
static std::string readConverting(DataReader &reader, const NpyHeader &header,
                                  Selection selection, const Array &array,
                                  Converted (*convert)(const char *, char *)) {
  std::span<char> bytes = array.getElements<char>();
  if (bytes.empty())
    return "";
  const char *toName = ewDTypeGetName(array.getDType());
  size_t toBytes = ewDTypeGetSize(array.getDType());
  size_t rowSize = bytes.size() / toBytes / selection.getSize();
  Cursor cursor(header);
  bool isRounded = false;
  forEachElement(reader, header, [&](const char *element) {
    size_t offset = cursor.getOffset();
    if (std::optional<int64_t> place =
            selection.find(static_cast<int64_t>(offset / rowSize))) {
      size_t index = *place * rowSize + offset % rowSize;
      Converted outcome = convert(element, &bytes[index * toBytes]);
      if (outcome == Converted::NotAtAll)
        refuseElement(header, cursor, element, toName);
      isRounded |= outcome == Converted::Rounded;
    }
    cursor.advance();
  });
  return isRounded
             ? concat("rounded ", getTypeName(header.code), " to ", toName)
             : "";
}

Input io::readNpy(const ByteSource &source, EwDType dtype, const Rows &rows) {
  NpyHeader header = readNpyHeader(source);
  std::optional<Input> input;
  visitCode(header.code, [&]<typename From>(From) {
    DataReader reader(source, header, sizeof(From));
    Selection selection(rows, header);
    input = {Array(dtype, selection.getShape())};
    visit(dtype, [&]<typename To>(To) {
      if (std::is_same_v<From, To> && !header.isFortranOrder)
        readAsStored(reader, selection, input->array);
      else
        input->note = readConverting(reader, header, selection, input->array,
                                     convert<From, To>);
    });
    reader.finish();
  });
  return std::move(*input);
}

std::vector<int64_t> io::readNpyShape(const ByteSource &source) {
  NpyHeader header = readNpyHeader(source);
  visitCode(header.code, [&](auto element) {
    DataReader checksSize(source, header, sizeof element);
  });
  return header.shape;
}

void io::scanNpy(const ByteSource &source,
                 const std::function<void(int64_t)> &body) {
  NpyHeader header = readNpyHeader(source);
  visitCode(header.code, [&]<typename From>(From) {
    DataReader reader(source, header, sizeof(From));
    forEachElement(reader, header, [&](const char *bytes) {
      auto element = load<From>(bytes);
      if constexpr (std::is_integral_v<From>)
        body(static_cast<int64_t>(element));
      else
        body(fromNumber<int64_t>(toNumber(element)).value_or(0));
    });
  });
}

void io::writeNpyElements(std::ostream &stream, const Array &array) {
  if (array.getDType() != EW_BF16) {
    std::span<char> bytes = array.getElements<char>();
    stream.write(bytes.data(), std::ssize(bytes));
    return;
  }
  for (BFloat16 element : array.getElements<BFloat16>()) {
    auto bytes =
        std::bit_cast<std::array<char, 4>>(static_cast<float>(element));
    stream.write(bytes.data(), bytes.size());
  }
}
