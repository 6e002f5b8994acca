//===- TransposeConstants.h - Weights that are transposed once --*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_TRANSPOSECONSTANTS_H
#define EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_TRANSPOSECONSTANTS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ew {

/// Folds the `linalg.transpose` of a constant matrix that has no other use,
/// which is how torch-mlir writes each `nn.Linear`. Upstream's folding makes an
/// `APFloat` of every element, and is too slow for a model's weights.
void populateTransposeConstantPatterns(RewritePatternSet &patterns);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_DIALECT_EW_TRANSFORMS_TRANSPOSECONSTANTS_H
