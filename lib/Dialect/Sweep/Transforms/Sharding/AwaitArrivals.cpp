//===- AwaitArrivals.cpp - Waits for halos as late as possible ------------===//
//
//   ewrt.halo_move %halo, %x into %seen
//   sweep.generic %g ins(%seen at source) outs(%y at destination)
//   memref.copy %seen, %z
//
// becomes
//
//   ewrt.halo_move starts %halo, %x into %seen
//   sweep.generic %g ins(%seen at source) ... {sweep.arriving = array<i32: 0>}
//   ewrt.await %seen
//   memref.copy %seen, %z
//
// The runtime begins such a sweep with the rows that need no halo.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_AWAITARRIVALSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// Returns whether `op` shows the whole of its operand in another shape.
static bool isReshape(Operation *op) {
  return isa<memref::CastOp, memref::ReinterpretCastOp>(op) &&
         cast<MemRefType>(op->getResultTypes()[0]).getLayout().isIdentity();
}

static bool canReadEarly(OpOperand &use) {
  auto op = dyn_cast<GenericOp>(use.getOwner());
  if (!op || op.isInTile() || !op.getGraph() || !op.isDpsInput(&use) ||
      op.getDomain(use) != Domain::Source)
    return false;
  auto type = cast<MemRefType>(use.get().getType());
  Traversal traversal = op.getScheduleAttr().getTraversal();
  return !type.getMemorySpace() && type.isDynamicDim(0) &&
         (traversal == Traversal::Grouped || traversal == Traversal::Direct);
}

static void markEarly(OpOperand &use) {
  auto op = cast<GenericOp>(use.getOwner());
  SmallVector<int32_t> numbers(op.getArriving());
  numbers.push_back(static_cast<int32_t>(op.getArrayNumber(use)));
  op->setDiscardableAttr(SweepDialect::kArrivingAttrName,
                         DenseI32ArrayAttr::get(op.getContext(), numbers));
}

/// Only the thread of the call can wait, so it does that outside any launch.
static void awaitBefore(Operation *op, Value buffer) {
  while (isa<GenericOp, TiledOp>(op->getParentOp()))
    op = op->getParentOp();
  if (auto known = dyn_cast_if_present<ewrt::AwaitOp>(op->getPrevNode());
      known && known.getBuffer() == buffer)
    return;
  OpBuilder builder(op);
  ewrt::AwaitOp::create(builder, op->getLoc(), buffer);
}

/// Returns the uses of `buffer` and its reshapes that need its elements.
static SmallVector<OpOperand *> findReads(Value buffer) {
  SmallVector<OpOperand *> reads;
  for (OpOperand &use : buffer.getUses()) {
    Operation *user = use.getOwner();
    if (isReshape(user))
      reads.append(findReads(user->getResult(0)));
    else if (!isa<memref::DeallocOp, memref::DimOp>(user))
      reads.push_back(&use);
  }
  return reads;
}

static void guardReads(Value buffer, ArrayRef<OpOperand *> reads) {
  for (OpOperand *read : reads) {
    if (canReadEarly(*read))
      markEarly(*read);
    else
      awaitBefore(read->getOwner(), buffer);
  }
}

static bool mayWrite(Operation *root, Value buffer, AliasAnalysis &aliases) {
  auto visit = [&](MemoryEffectOpInterface op) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    op.getEffects<MemoryEffects::Write>(effects);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (effect.getValue() && aliases.alias(effect.getValue(), buffer))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return root->walk(visit).wasInterrupted();
}

static void splitMove(ewrt::HaloMoveOp move, AliasAnalysis &aliases) {
  Value output = move.getOutput();
  Block *block = move->getBlock();
  if (move.getIsShared() || !output.getDefiningOp<memref::AllocOp>() ||
      output.getParentBlock() != block)
    return;
  SmallVector<OpOperand *> reads = findReads(output);
  llvm::erase(reads, &move.getOutputMutable());
  Operation *last = move;
  for (OpOperand *read : reads) {
    Operation *holder = block->findAncestorOpInBlock(*read->getOwner());
    // The buffer has been shown to an op that may read it at any time.
    if (!move->isBeforeInBlock(holder))
      return;
    if (last->isBeforeInBlock(holder))
      last = holder;
  }
  if (last == move)
    return;

  move.setStarts(true);
  // The rank's own rows are read from the input for as long as they stay there.
  for (Operation &op : llvm::make_range(std::next(move->getIterator()),
                                        std::next(last->getIterator()))) {
    if (mayWrite(&op, move.getInput(), aliases)) {
      awaitBefore(&op, output);
      break;
    }
  }
  guardReads(output, reads);
}

namespace {
struct AwaitArrivalsPass
    : sweep::impl::AwaitArrivalsPassBase<AwaitArrivalsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument argument : function.getArguments())
      if (isa<MemRefType>(argument.getType()) &&
          function.getArgAttr(argument.getArgNumber(),
                              ew::EWDialect::kArrivingAttrName))
        guardReads(argument, findReads(argument));
    function.walk([&](ewrt::HaloMoveOp move) {
      splitMove(move, getAnalysis<AliasAnalysis>());
    });
  }
};
} // namespace
