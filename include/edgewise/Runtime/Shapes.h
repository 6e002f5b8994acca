//===- Shapes.h - The shapes of tensors and parameters ----------*- C++ -*-===//

#ifndef EDGEWISE_RUNTIME_SHAPES_H
#define EDGEWISE_RUNTIME_SHAPES_H

#include "edgewise/Runtime/Runtime.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>

namespace edgewise {

template <typename TensorOrParameter>
std::span<const int64_t> getShape(const TensorOrParameter &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

/// `expected` may have dynamic extents.
inline bool fitsShape(std::span<const int64_t> expected,
                      std::span<const int64_t> shape) {
  return std::ranges::equal(expected, shape,
                            [](int64_t wanted, int64_t extent) {
                              return wanted == EW_DYNAMIC || wanted == extent;
                            });
}

/// Prints numbers as `[1, 2]`, with `?` in place of `unknown`.
inline std::string formatList(std::span<const int64_t> numbers,
                              std::optional<int64_t> unknown = std::nullopt) {
  std::string text;
  for (int64_t number : numbers) {
    text += text.empty() ? "" : ", ";
    text += number == unknown ? "?" : std::to_string(number);
  }
  return "[" + text + "]";
}

inline std::string formatShape(std::span<const int64_t> shape) {
  return formatList(shape, EW_DYNAMIC);
}

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_SHAPES_H
