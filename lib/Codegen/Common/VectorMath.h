//===- VectorMath.h - Elementary functions on vectors of f32 ----*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_COMMON_VECTORMATH_H
#define EDGEWISE_LIB_CODEGEN_COMMON_VECTORMATH_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ew::codegen {

/// Adds the patterns that expand each op that `sweep::isApproximated` accepts.
void populateVectorMathPatterns(RewritePatternSet &patterns);

} // namespace mlir::ew::codegen

#endif // EDGEWISE_LIB_CODEGEN_COMMON_VECTORMATH_H
