//===- Advice.h - What to do about IR that is refused -----------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_UTILS_ADVICE_H
#define EDGEWISE_DIALECT_EW_UTILS_ADVICE_H

#include "mlir/Support/LLVM.h"

namespace mlir::ew {

/// Returns the way out for a program with an op or a type that Edgewise cannot
/// compile. `name` is such as `tosa.add` or `!torch.vtensor`.
StringRef getAdvice(StringRef name);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_UTILS_ADVICE_H
