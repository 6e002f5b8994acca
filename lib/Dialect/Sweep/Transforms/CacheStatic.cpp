//===- CacheStatic.cpp - Doing static work once ---------------------------===//
//
// An `{ew.static}` argument is the same in every call of a binding, so a value
// that is computed from such arguments alone, like GCN's norm, can be kept.
//
// 1. The pass finds the static results that other, varying work reads.
// 2. It copies the ops that compute each into a branch, which runs when the
//    runtime's cache misses. The key is the extents that those ops depend on.
// 3. Readers take the value from the cache, and the original ops are erased.
//
//   %roots = sweep.generic ins(%weights) { sqrt }
//
// becomes
//
//   scf.if (ewrt.cache_miss 0) {
//     %new = sweep.generic ins(%weights) { sqrt }
//     ewrt.cache_store 0, %new
//   }
//   %roots = ewrt.cache_load 0
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/Bufferization.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_CACHESTATICPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

static bool isWork(Operation *op) {
  return isa<ewrt::HaloListOp, ewrt::HaloMoveOp, GenericOp, MatmulOp,
             TransferOp>(op);
}

/// Returns whether `result` is static work that something else needs.
static bool isWorthKeeping(OpResult result) {
  SmallVector<Value> views = {result};
  if (!isStatic(result))
    return false;
  while (!views.empty()) {
    for (Operation *user : views.pop_back_val().getUsers()) {
      if (isView(user))
        views.push_back(user->getResult(0));
      else if (!isWork(user) || !isStatic(user->getResult(0)))
        return true;
    }
  }
  return false;
}

/// Builds, after `result`, the tensor that the cache keeps for it.
static Value buildCached(OpResult result, int64_t slot) {
  StaticSlice slice = *findStaticSlice(result);
  ImplicitLocOpBuilder b(result.getLoc(), result.getContext());
  b.setInsertionPointAfter(result.getOwner());
  auto type = cast<RankedTensorType>(result.getType());
  MemRefType bufferType = getBufferType(type);

  Value isMissing = ewrt::CacheMissOp::create(b, slot, slice.key.getArrayRef());
  scf::IfOp::create(b, isMissing, [&](OpBuilder &, Location) {
    IRMapping mapping;
    for (Operation *op : slice.ops)
      b.clone(*op, mapping);
    ewrt::CacheStoreOp::create(b, slot,
                               bufferization::ToBufferOp::create(
                                   b, bufferType, mapping.lookup(Value(result)),
                                   /*read_only=*/true));
    scf::YieldOp::create(b);
  });

  SmallVector<Value> extents;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      extents.push_back(buildExtent(b, result, axis));
  return bufferization::ToTensorOp::create(
      b, type,
      ewrt::CacheLoadOp::create(b, bufferType, slot, extents,
                                /*is_lasting=*/slice.key.empty()),
      /*restrict=*/true);
}

namespace {
struct CacheStaticPass : sweep::impl::CacheStaticPassBase<CacheStaticPass> {
  void runOnOperation() override {
    SmallVector<OpResult> kept;
    getOperation().walk([&](Operation *op) {
      if (isWork(op))
        llvm::copy_if(op->getOpResults(), std::back_inserter(kept),
                      isWorthKeeping);
    });
    // Last first, so that each slice is still whole when it is copied.
    for (auto [slot, result] : llvm::enumerate(llvm::reverse(kept)))
      result.replaceAllUsesWith(
          buildCached(result, static_cast<int64_t>(slot)));

    // On buffers, what has been replaced would no longer look dead.
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (isOpTriviallyDead(op))
            op->erase();
        });
  }
};
} // namespace
