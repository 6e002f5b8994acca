//===- Declarations.cpp - Holds Driver.h against the toolkit --------------===//
//
// Only compiled, by a test, and only where there is a toolkit.
//
//===----------------------------------------------------------------------===//

#include <cublas_v2.h>
#include <cuda.h>
#include <type_traits>

// After those, which it looks for.
#include "Exports.h"

#define EDGEWISE_CHECK_CONSTANT(name, theirs, value)                           \
  static_assert(name == (theirs));
EDGEWISE_CUDA_CONSTANTS(EDGEWISE_CHECK_CONSTANT)
EDGEWISE_FRAMEWORK_CONSTANTS(EDGEWISE_CHECK_CONSTANT)

static_assert(sizeof(PoolProperties) == sizeof(CUmemPoolProps));
static_assert(offsetof(PoolProperties, ordinal) ==
              offsetof(CUmemPoolProps, location.id));

template <typename T>
constexpr bool isPassedAs(size_t bytes) {
  return sizeof(T) == bytes && !std::is_floating_point_v<T> &&
         std::is_scalar_v<T>;
}

/// Each parameter must be an integer or pointer of the same size.
template <typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool isCalledAlike(Result (*)(Ours...), TheirResult (*)(Theirs...)) {
  return isPassedAs<TheirResult>(sizeof(Result)) &&
         (isPassedAs<Theirs>(sizeof(Ours)) && ...);
}

#define EDGEWISE_CHECK_FUNCTION(symbol, ...)                                   \
  static_assert(isCalledAlike(static_cast<Result (*)(__VA_ARGS__)>(nullptr),   \
                              &(symbol)));
EDGEWISE_DRIVER_FUNCTIONS(EDGEWISE_CHECK_FUNCTION)
EDGEWISE_BLAS_FUNCTIONS(EDGEWISE_CHECK_FUNCTION)
EDGEWISE_FRAMEWORK_FUNCTIONS(EDGEWISE_CHECK_FUNCTION)
