//===- ConcatInPlace.cpp - Writing the parts where they belong ------------===//
//
// Bufferization leaves each part of a concatenation in a buffer of its own, and
// copies it. For each buffer on the host:
//
// 1. The pass finds the copies that fill disjoint windows of its rows, before
//    anything else uses it.
// 2. If a sweep writes such a part only for its copy, the buffer is allocated
//    before that sweep, which then writes the window instead.
//
//   sweep.generic ins(%x) outs(%part)
//   %whole = memref.alloc(%n) : memref<?x8xf32>
//   %window = memref.subview %whole[0, 4] [%n, 4] [1, 1]
//   memref.copy %part, %window
//
// becomes
//
//   %whole = memref.alloc(%n) : memref<?x8xf32>
//   %window = memref.subview %whole[0, 4] [%n, 4] [1, 1]
//   sweep.generic ins(%x) outs(%window)
//
// Upstream's elimination of empty tensors does this for parts that are computed
// in their order and one at a time, but one `sweep.tiled` often computes them
// all.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_CONCATINPLACEPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// Returns the copy that is all that uses `op`, if `op` is a window of every
/// row and the copy fills it.
static memref::CopyOp findFillingCopy(Operation *op, memref::AllocOp whole) {
  auto window = dyn_cast<memref::SubViewOp>(op);
  if (!window || !window->hasOneUse() || !getWindow(window.getType()) ||
      window.getDroppedDims().any() ||
      !isZeroInteger(window.getMixedOffsets()[0]) ||
      !isOneInteger(window.getMixedStrides()[0]) ||
      !isEqualConstantIntOrValue(window.getMixedSizes()[0],
                                 whole.getMixedSizes()[0]))
    return nullptr;
  auto copy = dyn_cast<memref::CopyOp>(*window->user_begin());
  return copy && copy.getTarget() == window &&
                 copy->getBlock() == whole->getBlock()
             ? copy
             : nullptr;
}

/// Returns the copies that fill disjoint windows of `whole` before anything
/// else uses it.
static SmallVector<memref::CopyOp> findParts(memref::AllocOp whole) {
  SmallVector<std::pair<Operation *, memref::CopyOp>> users;
  for (Operation *user : whole->getUsers()) {
    memref::CopyOp copy = findFillingCopy(user, whole);
    users.emplace_back(
        copy ? copy : whole->getBlock()->findAncestorOpInBlock(*user), copy);
  }
  llvm::sort(users, [](const auto &left, const auto &right) {
    return left.first->isBeforeInBlock(right.first);
  });

  SmallVector<memref::CopyOp> parts;
  int64_t end = 0;
  for (memref::CopyOp copy : llvm::make_second_range(users)) {
    if (!copy)
      break;
    auto type = cast<MemRefType>(copy.getTarget().getType());
    if (getWindow(type)->offset < end)
      break;
    end = getWindow(type)->offset +
          ShapedType::getNumElements(type.getShape().drop_front());
    parts.push_back(copy);
  }
  return parts;
}

/// Returns whether no vector that `op` stores in `output` spans two rows.
static bool storesByRows(GenericOp op, OpOperand &output) {
  if (op.getGraph())
    return op.getDomain(output) == Domain::Edge;
  auto type = cast<MemRefType>(output.get().getType());
  return type.isDynamicDim(0) &&
         ShapedType::getNumElements(type.getShape().drop_front()) > 1 &&
         llvm::all_of(op.getInputsMutable(), [&](OpOperand &input) {
           return Access(op.getAccess(input)).isAscending() ||
                  !op.getBody()->getOps<FoldOp>().empty();
         });
}

/// Returns whether such a sweep writes `part`, and only `copy` reads it.
static bool isWrittenByRows(memref::AllocOp part, memref::CopyOp copy) {
  return llvm::all_of(part->getUses(), [&](OpOperand &use) {
    auto writer = dyn_cast<GenericOp>(use.getOwner());
    return writer ? writer.isDpsInit(&use) && storesByRows(writer, use)
                  : use.getOwner() == copy;
  });
}

static void writeInPlace(memref::AllocOp whole, memref::CopyOp copy) {
  auto part = copy.getSource().getDefiningOp<memref::AllocOp>();
  if (!part || part->getBlock() != whole->getBlock() ||
      part.getType().getShape() !=
          cast<MemRefType>(copy.getTarget().getType()).getShape() ||
      part.getType().isDynamicDim(0) != whole.getType().isDynamicDim(0) ||
      !isWrittenByRows(part, copy))
    return;

  // Only the number of rows is dynamic, and the part knows it in time.
  auto window = copy.getTarget().getDefiningOp<memref::SubViewOp>();
  if (part->isBeforeInBlock(whole)) {
    whole->moveBefore(part);
    whole.getDynamicSizesMutable().assign(part.getDynamicSizes());
  }
  window->moveBefore(part);
  window.getSizesMutable().assign(part.getDynamicSizes());
  copy.erase();
  IRRewriter(part).replaceOp(part, window);
}

namespace {
struct ConcatInPlacePass
    : sweep::impl::ConcatInPlacePassBase<ConcatInPlacePass> {
  void runOnOperation() override {
    SmallVector<std::pair<memref::AllocOp, memref::CopyOp>> parts;
    getOperation().walk([&](memref::AllocOp whole) {
      MemRefType type = whole.getType();
      if (ew::getPlace(type) == ew::kHost && type.getRank() > 1 &&
          ShapedType::isStaticShape(type.getShape().drop_front()))
        for (memref::CopyOp copy : findParts(whole))
          parts.emplace_back(whole, copy);
    });
    for (auto [whole, copy] : parts)
      writeInPlace(whole, copy);
  }
};
} // namespace
