//===- Elements.h - Element types as C++ types ------------------*- C++ -*-===//

#ifndef EDGEWISE_RUNTIME_ELEMENTS_H
#define EDGEWISE_RUNTIME_ELEMENTS_H

#include "edgewise/Runtime/Runtime.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>

namespace edgewise {

/// Holds every value of every element type exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

/// The upper half of an f32.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  /// Rounds once, to nearest even.
  explicit BFloat16(double value) {
    constexpr int kFractionBits = 7, kMinExponent = -126;
    if (std::isfinite(value) && value != 0) {
      int unit = std::max(std::ilogb(value), kMinExponent) - kFractionBits;
      value = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
    }
    bits = std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16;
  }
  explicit operator float() const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
};

template <typename T>
Number toNumber(T value) {
  if constexpr (std::is_arithmetic_v<T>)
    return value;
  else
    return static_cast<float>(value);
}

/// Rounds `value` to a float type. For an integer type, returns nothing unless
/// it holds the value exactly.
template <typename T>
std::optional<T> fromNumber(Number value) {
  if constexpr (std::is_integral_v<T>) {
    if (value >= std::numeric_limits<T>::min() &&
        value <= std::numeric_limits<T>::max() &&
        value == static_cast<T>(value))
      return static_cast<T>(value);
    return std::nullopt;
  } else {
    return static_cast<T>(static_cast<double>(value));
  }
}

/// Calls `body` with a zero of the C++ type that stands for `dtype`.
template <typename Body>
decltype(auto) visit(EwDType dtype, Body &&body) {
  switch (dtype) {
  case EW_F16:
    return body(_Float16{});
  case EW_BF16:
    return body(BFloat16{});
  case EW_F32:
    return body(float{});
  case EW_F64:
    return body(double{});
  case EW_I32:
    return body(int32_t{});
  case EW_I64:
    return body(int64_t{});
  case EW_I8:
    return body(int8_t{});
  case EW_UI8:
    return body(uint8_t{});
  case EW_I16:
    return body(int16_t{});
  case EW_BOOL:
    break;
  }
  return body(bool{});
}

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_ELEMENTS_H
