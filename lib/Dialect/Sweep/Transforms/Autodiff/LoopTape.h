//===- LoopTape.h - A loop's values, for its gradient -----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_LOOPTAPE_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_LOOPTAPE_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::sweep {

/// Keeps the values that each iteration of a loop starts with, in one tensor
/// for each. Only those that turn out to be read are recorded, so a body that
/// is linear in its carried values has no tape.
class LoopTape {
public:
  explicit LoopTape(scf::ForOp loop);

  Value getTripCount() const { return tripCount; }

  /// Maps the arguments of the loop's body to their values in the iteration
  /// that has `numLater` others after it.
  IRMapping buildReads(ImplicitLocOpBuilder &b, Value numLater) const;

  /// Returns the loop or, if any of those reads is left, a copy that also fills
  /// their tapes. The copy has then taken over all uses.
  scf::ForOp record();

private:
  scf::ForOp loop;
  Value tripCount;
  /// For each carried value, an empty tensor that stands for its tape.
  SmallVector<Value> tapes;
};

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_AUTODIFF_LOOPTAPE_H
