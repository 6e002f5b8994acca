//===- Reducers.cpp - The arithmetic of reductions ------------------------===//

#include "Reducers.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

static Reducer getReducer(OpResult reduction) {
  return cast<EdgesOp>(reduction.getOwner()).getReducer(reduction);
}

static AtomicRMWKind getKind(OpResult reduction) {
  bool isFloat = isa<FloatType>(reduction.getType());
  switch (getReducer(reduction)) {
  case Reducer::Sum:
    return isFloat ? AtomicRMWKind::addf : AtomicRMWKind::addi;
  case Reducer::Max:
    return isFloat ? AtomicRMWKind::maximumf : AtomicRMWKind::maxs;
  case Reducer::Min:
    return isFloat ? AtomicRMWKind::minimumf : AtomicRMWKind::mins;
  case Reducer::Keep:
    break;
  }
  llvm_unreachable("not a reduction");
}

TileValue cpu::buildIdentity(Kernel &kernel, const Tile &tile,
                             OpResult reduction) {
  LoopBuilder &b = kernel.getBuilder();
  return tile.splat(
      getIdentityValue(getKind(reduction), reduction.getType(), b, b.getLoc()),
      kernel.getSpace().getAxes(reduction));
}

/// `arith.maximumf` also orders the zeros, at twice the cost on x86. The first
/// select here is one instruction that keeps a NaN in `total`; the second lets
/// one in.
static Value buildFloatExtremum(LoopBuilder &b, CmpFPredicate wins, Value total,
                                Value addition) {
  Value best = SelectOp::create(b, CmpFOp::create(b, wins, addition, total),
                                addition, total);
  Value isNaN = CmpFOp::create(b, CmpFPredicate::UNO, addition, addition);
  return SelectOp::create(b, isNaN, addition, best);
}

void cpu::combine(LoopBuilder &b, OpResult reduction, TileValue &total,
                  const TileValue &addition) {
  AtomicRMWKind kind = getKind(reduction);
  for (auto [vector, added] :
       llvm::zip_equal(total.vectors, addition.vectors)) {
    if (kind == AtomicRMWKind::maximumf)
      vector = buildFloatExtremum(b, CmpFPredicate::OGT, vector, added);
    else if (kind == AtomicRMWKind::minimumf)
      vector = buildFloatExtremum(b, CmpFPredicate::OLT, vector, added);
    else
      vector = getReductionOp(kind, b, b.getLoc(), vector, added);
  }
}

void cpu::accumulate(Evaluator &edge, OpResult reduction, TileValue &total) {
  LoopBuilder &b = edge.getKernel().getBuilder();
  Value message = cast<EdgesOp>(reduction.getOwner()).getMessage(reduction);

  // Fused here, and nowhere by LLVM, so that no two kernels fuse differently.
  auto product = message.getDefiningOp<MulFOp>();
  if (!product || getReducer(reduction) != Reducer::Sum)
    return combine(b, reduction, total, edge.get(message));
  SmallVector<Value> lefts = edge.get(product.getLhs(), total.axes);
  SmallVector<Value> rights = edge.get(product.getRhs(), total.axes);
  for (auto [vector, left, right] :
       llvm::zip_equal(total.vectors, lefts, rights))
    vector = vector::FMAOp::create(b, left, right, vector);
}
