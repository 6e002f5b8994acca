//===- IndexToArith.h - The index dialect as arith --------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_INDEXTOARITH_H
#define EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_INDEXTOARITH_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ew {

/// Rewrites each op of the `index` dialect to its counterpart in `arith`, for
/// an `index` of 64 bits. Upstream lowers them only to LLVM and SPIR-V.
void populateIndexToArithPatterns(RewritePatternSet &patterns);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_INDEXTOARITH_H
