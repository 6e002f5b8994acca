//===- Exports.h - The functions that the runtime looks for -----*- C++ -*-===//

#ifndef EDGEWISE_TEST_EMULATOR_EXPORTS_H
#define EDGEWISE_TEST_EMULATOR_EXPORTS_H

#include "Runtime/CUDA/Driver.h"

#include "edgewise/Runtime/Runtime.h"

using namespace edgewise::runtime::cuda;

#define EDGEWISE_EXPORT(symbol, ...)                                           \
  extern "C" EW_API Result symbol(__VA_ARGS__);
EDGEWISE_DRIVER_FUNCTIONS(EDGEWISE_EXPORT)
EDGEWISE_BLAS_FUNCTIONS(EDGEWISE_EXPORT)
#undef EDGEWISE_EXPORT

#endif // EDGEWISE_TEST_EMULATOR_EXPORTS_H
