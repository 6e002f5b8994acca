//===- StoreOrRecompute.h - Which per-edge values are stored ----*- C++ -*-===//
//
// Fusion recomputes a per-edge value wherever it is read, since storing those
// values is what runs out of memory. These are the exceptions, which keep it
// from trading too much time for that.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_STOREORRECOMPUTE_H
#define EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_STOREORRECOMPUTE_H

#include "Fusion.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::sweep {

/// Returns whether `op` holds a contraction that is too large to recompute.
bool hasLargeContraction(GenericOp op);
/// Returns whether `op` is dense and holds one, perhaps with elementwise work
/// after it.
bool isMatmul(GenericOp op);
/// Returns whether `op` holds one with a matrix for each destination.
bool isMatmulByType(GenericOp op);
/// Returns whether `input` of `op` goes into a factor of such a contraction.
bool feedsLargeContraction(GenericOp op, const SweepBuilder::Input &input);

/// Returns why the results of `op` are to be read from memory, or nothing if
/// they may be recomputed.
Refusal getReasonToStore(GenericOp op);
void setReasonToStore(GenericOp op, Refusal reason);

/// Marks as stored the per-edge values that a contraction reads from memory.
/// Their other readers then find them there too.
void storeFactors(func::FuncOp function);

/// Marks as stored the values that several sweeps would each compute from a
/// stored per-edge tensor. In a tile that costs no memory, and a state that
/// passes from layer to layer is thereby updated once in each.
void storeSharedValues(func::FuncOp function);

/// Keeps the wide values that are stored out of sweeps that go by destination,
/// which could not be copied into the tiles of the other end.
void keepStoredValuesRecomputable(func::FuncOp function);
/// Returns why `op` is to stay out of such sweeps, or nothing.
Refusal getReasonToStayApart(GenericOp op);

/// Marks as stored each per-edge value that would be computed more than once,
/// and that takes more than `maxCost` operations for each of its elements.
void storeCostlyValues(func::FuncOp function, double maxCost);

/// Returns the operations that `function` does for each edge: first those
/// outside of loops, then those in one loop, and so on. Large contractions are
/// left out unless asked for, since they would hide all else.
SmallVector<double> countEdgeWork(func::FuncOp function,
                                  bool withContractions = false);

/// By how much `--sweep-simplify` has multiplied a function's work on edges,
/// which fusion has to take from its own budget.
constexpr StringLiteral kWorkGrowthAttrName = "sweep.work_growth";

/// Returns that attribute, or 1.
double getWorkGrowth(func::FuncOp function);

} // namespace mlir::sweep

#endif // EDGEWISE_LIB_DIALECT_SWEEP_TRANSFORMS_FUSION_STOREORRECOMPUTE_H
