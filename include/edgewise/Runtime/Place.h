//===- Place.h - Places as text ---------------------------------*- C++ -*-===//
//
// Shared by the compiler and the runtime, so it neither throws nor needs LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_RUNTIME_PLACE_H
#define EDGEWISE_RUNTIME_PLACE_H

#include "edgewise/Runtime/Runtime.h"

#include <charconv>
#include <optional>
#include <string>
#include <strings.h>

constexpr bool operator==(EwPlace left, EwPlace right) {
  return left.kind == right.kind && left.index == right.index;
}

namespace edgewise {

constexpr EwPlace kHost = {EW_CPU, 0};

inline bool equalsIgnoringCase(std::string_view text, std::string_view word) {
  return text.size() == word.size() &&
         strncasecmp(text.data(), word.data(), word.size()) == 0;
}

inline const char *getName(EwPlaceKind kind) {
  return kind == EW_CPU ? "cpu" : "cuda";
}

/// Parses `cpu`, `cuda` or `gpu`, in any letter case.
inline std::optional<EwPlaceKind> parsePlaceKind(std::string_view text) {
  if (equalsIgnoringCase(text, "cpu"))
    return EW_CPU;
  if (equalsIgnoringCase(text, "cuda") || equalsIgnoringCase(text, "gpu"))
    return EW_CUDA;
  return std::nullopt;
}

/// Parses `cpu`, `cuda:N` or `gpu:N`, in any letter case.
inline std::optional<EwPlace> parsePlace(std::string_view text) {
  size_t colon = text.find(':');
  std::optional<EwPlaceKind> kind = parsePlaceKind(text.substr(0, colon));
  if (kind == EW_CPU && colon == text.npos)
    return kHost;
  if (kind != EW_CUDA || colon == text.npos)
    return std::nullopt;
  int32_t index = 0;
  const char *end = text.data() + text.size();
  auto [rest, error] = std::from_chars(text.data() + colon + 1, end, index);
  if (error != std::errc() || rest != end || index < 0)
    return std::nullopt;
  return EwPlace{*kind, index};
}

inline std::string formatPlace(EwPlace place) {
  std::string text = getName(place.kind);
  return place == kHost ? text : text + ":" + std::to_string(place.index);
}

/// Returns the message for a `text` that `parsePlace` refuses.
inline std::string describeBadPlace(std::string_view text) {
  return "'" + std::string(text) +
         "' is not a place; expected cpu, or cuda:N or gpu:N with N from 0";
}

/// Says how many CUDA devices there are, and which ids they have.
inline std::string describeGPUs(int64_t count) {
  if (count == 0)
    return "there are 0 CUDA devices";
  if (count == 1)
    return "there is 1 CUDA device, cuda:0";
  return "there are " + std::to_string(count) +
         " CUDA devices, cuda:0 to cuda:" + std::to_string(count - 1);
}

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_PLACE_H
