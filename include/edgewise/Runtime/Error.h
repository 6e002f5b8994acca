//===- Error.h - Errors in code that has no LLVM ----------------*- C++ -*-===//
//
// The runtime and the tools' file handling must catch the standard library's
// exceptions anyway, so they report their own failures the same way. No
// exception crosses a C API or generated code.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_RUNTIME_ERROR_H
#define EDGEWISE_RUNTIME_ERROR_H

#include "edgewise/Runtime/Runtime.h"

#include <algorithm>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>

namespace edgewise {

/// Joins the printed forms of `parts`.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

class Error : public std::runtime_error {
public:
  template <typename... Parts>
  explicit Error(EwStatus status, const Parts &...message)
      : std::runtime_error(concat(message...)), status(status) {}

  EwStatus getStatus() const { return status; }

private:
  EwStatus status;
};

/// Throws the failure that a function of the C API returned, if any.
inline void throwIfFailed(EwStatus status) {
  if (status != EW_OK)
    throw Error(status, ewGetLastError());
}

template <typename TensorOrParameter>
std::span<const int64_t> getShape(const TensorOrParameter &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

inline bool fitsShape(const EwParameter &parameter, const EwTensor &tensor) {
  return std::ranges::equal(getShape(parameter), getShape(tensor),
                            [](int64_t expected, int64_t extent) {
                              return expected == EW_DYNAMIC ||
                                     expected == extent;
                            });
}

inline std::string formatList(std::span<const int64_t> numbers) {
  std::string text;
  for (int64_t number : numbers)
    text += concat(text.empty() ? "" : ", ", number);
  return "[" + text + "]";
}

/// Prints a shape as `[?, 64]`.
inline std::string formatShape(std::span<const int64_t> shape) {
  std::string text = "[";
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    text += axis ? ", " : "";
    text += shape[axis] == EW_DYNAMIC ? "?" : std::to_string(shape[axis]);
  }
  return text + "]";
}

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_ERROR_H
