//===- LinearMaps.h - Matmuls of rows, and their moves ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_LINEARMAPS_LINEARMAPS_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_LINEARMAPS_LINEARMAPS_H

#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::sweep {

/// Bounds how many sums, products and views a rewrite looks through.
constexpr int kMaxLinearDepth = 6;

/// A dense sweep that multiplies each row of a tensor by the same weights.
struct LinearMap {
  static std::optional<LinearMap> match(Value tensor);

  Value getRows() const;
  GenericOp getOp() const { return cast<GenericOp>(rows->getOwner()); }

  /// Builds the same map of `other` rows.
  Value apply(ImplicitLocOpBuilder &builder, Value other) const;

  OpOperand *rows;
};

/// Returns whether `rows` are gathered, or sums and differences of such rows.
bool isMadeOfGathers(Value rows);

/// Returns `rows` with 0 in each that no edge has at its `end`.
Value buildMasked(ImplicitLocOpBuilder &builder, Value rows, Edges::End end);

/// Replaces the result of `op`, whose type `value` may refine.
void replaceSweep(PatternRewriter &rewriter, GenericOp op, Value value);

/// `sparseIndices` are those that reach few of their nodes. With `masks`, the
/// nodes that no edge reads are set to 0 before the product.
void populateHoistLinearMapPatterns(RewritePatternSet &patterns,
                                    const DenseSet<Value> &sparseIndices,
                                    bool masks);
void populateSinkLinearMapPatterns(RewritePatternSet &patterns,
                                   const DenseSet<Value> &sparseIndices);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_LINEARMAPS_LINEARMAPS_H
