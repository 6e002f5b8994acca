//===- ParallelDo.h - Running a function on several places ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CORE_PARALLELDO_H
#define EDGEWISE_LIB_RUNTIME_CORE_PARALLELDO_H

#include "edgewise/Runtime/ABI.h"

namespace edgewise::runtime {

class Call;

/// Implements `ewrtParallelDo`.
void parallelDo(Call &call, const EwrtParallelDo &work);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_CORE_PARALLELDO_H
