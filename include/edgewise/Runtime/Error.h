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

} // namespace edgewise

#endif // EDGEWISE_RUNTIME_ERROR_H
