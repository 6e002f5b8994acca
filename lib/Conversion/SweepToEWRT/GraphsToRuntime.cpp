//===- GraphsToRuntime.cpp - Lowering graphs to runtime objects -----------===//
//
// A `sweep.graph` is a pure value. The runtime's graph is an object, which
// checks and groups the edges on demand, and so must be created and released.
//
// 1. Each graph is created where it was defined. One of static indices gets a
//    slot, under which a binding keeps it between calls.
// 2. One whose indices may be freed before it copies them.
// 3. It is released after its last use.
//
//   %g = sweep.graph to %dst in %n
//   sweep.check %g
//
// becomes
//
//   %g = ewrt.graph_create "ids" %dst in %n
//   ewrt.graph_check %g
//   ewrt.graph_release %g
//
//===----------------------------------------------------------------------===//

#include "edgewise/Conversion/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTGRAPHSTORUNTIMEPASS
#include "edgewise/Conversion/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

static Value skipBufferCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return buffer;
}

/// Returns whether `buffer` stays alive and unchanged for a whole binding.
static bool isStatic(Value buffer) {
  buffer = skipBufferCasts(buffer);
  auto load = buffer.getDefiningOp<ewrt::CacheLoadOp>();
  return load ? load.getIsLasting() : ew::isStaticArgument(buffer);
}

/// Returns whether `buffer` is static, or else changes its address when it
/// changes.
static bool isCached(Value buffer) {
  return isStatic(buffer) ||
         skipBufferCasts(buffer).getDefiningOp<ewrt::CacheLoadOp>();
}

/// Returns whether `buffer` stays alive and unchanged for the whole call.
static bool outlivesCall(Value buffer) {
  if (skipBufferCasts(buffer).getDefiningOp<ewrt::CacheLoadOp>())
    return true;
  auto argument = dyn_cast<BlockArgument>(skipBufferCasts(buffer));
  return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp());
}

/// Returns the last op of `value`'s block that uses it or holds a use.
static Operation *findLastUse(OpResult value) {
  Operation *last = value.getOwner();
  for (Operation *user : value.getUsers()) {
    Operation *holder = last->getBlock()->findAncestorOpInBlock(*user);
    if (last->isBeforeInBlock(holder))
      last = holder;
  }
  return last;
}

namespace {
class ConvertGraphsToRuntimePass
    : public ew::impl::ConvertGraphsToRuntimePassBase<
          ConvertGraphsToRuntimePass> {
  void runOnOperation() override {
    nextSlot = 0;
    getOperation().walk([&](Operation *op) {
      if (auto check = dyn_cast<sweep::CheckOp>(op))
        return convert(check);
      if (auto halo = dyn_cast<ewrt::HaloOp>(op))
        return convert(halo);
      if (!isa<sweep::GraphOp, sweep::IndexBoundOp>(op))
        return;
      if (isa<TensorType>(op->getOperand(0).getType())) {
        op->emitOpError("must be bufferized first");
        return signalPassFailure();
      }
      if (auto graph = dyn_cast<sweep::GraphOp>(op))
        convert(graph);
      else
        convert(cast<sweep::IndexBoundOp>(op));
    });
  }

  void convert(ewrt::HaloOp op) {
    op.setSite(nextSlot++);
    op.setIsStatic(isStatic(op.getIndices()) &&
                   (!op.getEdgeNumbers() || isStatic(op.getEdgeNumbers())));
    op.setCopy(!outlivesCall(op.getIndices()));
  }

  /// Returns a new slot if the work `isKept`.
  IntegerAttr getSlot(bool isKept) {
    if (!isKept)
      return nullptr;
    return Builder(&getContext()).getI64IntegerAttr(nextSlot++);
  }

  void convert(sweep::IndexBoundOp op) {
    IRRewriter rewriter(op);
    rewriter.replaceOpWithNewOp<ewrt::IndexBoundOp>(
        op, op.getIndices(), getSlot(isStatic(op.getIndices())));
  }

  void convert(sweep::CheckOp op) {
    auto cast = op.getGraph().getDefiningOp<UnrealizedConversionCastOp>();
    if (!cast)
      return;
    IRRewriter rewriter(op);
    rewriter.replaceOpWithNewOp<ewrt::GraphCheckOp>(op, cast.getOperand(0));
    if (cast->use_empty())
      rewriter.eraseOp(cast);
  }

  Value createGraph(OpBuilder &builder, sweep::GraphOp op) {
    if (op.getNumEdges())
      return ewrt::GraphOfSizeOp::create(builder, op.getLoc(),
                                         op.getNumEdges());
    struct End {
      StringRef name;
      Value indices;
      Value bound;
    };
    End src = {"src", op.getSrc(), op.getNumSources()};
    End dst = {"dst", op.getDst(), op.getNumDestinations()};
    // The runtime's graphs have two ends, so a lone one serves as both.
    if (!dst.indices)
      src = dst = {"index", src.indices, src.bound};
    else if (!src.indices)
      src = dst = {"ids", dst.indices, dst.bound};

    return ewrt::GraphCreateOp::create(
        builder, op.getLoc(), src.name, src.indices, src.bound, dst.name,
        dst.indices, dst.bound,
        getSlot(isCached(src.indices) && isCached(dst.indices)),
        /*copy=*/!outlivesCall(src.indices) || !outlivesCall(dst.indices));
  }

  void convert(sweep::GraphOp op) {
    IRRewriter rewriter(op);
    Value create = createGraph(rewriter, op);
    // Back ends look through this cast when they lower the graph's sweeps.
    auto cast = UnrealizedConversionCastOp::create(rewriter, op.getLoc(),
                                                   op.getType(), create);
    rewriter.replaceOp(op, cast);
    rewriter.setInsertionPointAfter(findLastUse(cast->getResult(0)));
    ewrt::GraphReleaseOp::create(rewriter, create.getLoc(), create);
  }

  int64_t nextSlot = 0;
};
} // namespace
