//===- Reducers.cpp - The arithmetic of reductions ------------------------===//

#include "Reducers.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

static TileValue splatIdentity(LoopBuilder &b, const Tile &tile,
                               AtomicRMWKind kind, Type type, AxisSet axes) {
  return tile.splat(getIdentityValue(kind, type, b, b.getLoc()), axes);
}

TileValue cpu::buildIdentity(Kernel &kernel, const Tile &tile,
                             ReduceOp reduce) {
  return splatIdentity(kernel.getBuilder(), tile, reduce.getKind(),
                       reduce.getType(), kernel.getSpace().getAxes(reduce));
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

static Value combineVectors(LoopBuilder &b, AtomicRMWKind kind, Value total,
                            Value addition) {
  if (kind == AtomicRMWKind::maximumf)
    return buildFloatExtremum(b, CmpFPredicate::OGT, total, addition);
  if (kind == AtomicRMWKind::minimumf)
    return buildFloatExtremum(b, CmpFPredicate::OLT, total, addition);
  return getReductionOp(kind, b, b.getLoc(), total, addition);
}

void cpu::combine(LoopBuilder &b, AtomicRMWKind kind, TileValue &total,
                  const TileValue &addition) {
  for (auto [vector, added] : llvm::zip_equal(total.vectors, addition.vectors))
    vector = combineVectors(b, kind, vector, added);
}

/// Products are fused into sums here, and nowhere by LLVM, so that no two
/// kernels fuse differently.
static void addTerm(Evaluator &scope, AtomicRMWKind kind, Value term,
                    bool mayFuse, TileValue &total) {
  LoopBuilder &b = scope.getKernel().getBuilder();
  auto product = term.getDefiningOp<MulFOp>();
  if (!product || !mayFuse || kind != AtomicRMWKind::addf ||
      product->getParentOp() != scope.getKernel().getOp())
    return cpu::combine(b, kind, total,
                        {total.axes, scope.get(term, total.axes)});
  SmallVector<Value> lefts = scope.get(product.getLhs(), total.axes);
  SmallVector<Value> rights = scope.get(product.getRhs(), total.axes);
  for (auto [vector, left, right] :
       llvm::zip_equal(total.vectors, lefts, rights))
    vector = vector::FMAOp::create(b, left, right, vector);
}

void cpu::accumulate(Evaluator &edge, ReduceOp reduce, TileValue &total) {
  addTerm(edge, reduce.getKind(), reduce.getValue(), /*mayFuse=*/true, total);
}

void cpu::buildReducingLoop(LoopBuilder &b, Value begin, Value end,
                            int64_t step, MutableArrayRef<TileValue> totals,
                            function_ref<void(Value)> buildBody) {
  auto flatten = [&] {
    SmallVector<Value> vectors;
    for (const TileValue &total : totals)
      llvm::append_range(vectors, total.vectors);
    return vectors;
  };
  auto unflatten = [&](ValueRange vectors) {
    auto next = vectors.begin();
    for (TileValue &total : totals)
      for (Value &vector : total.vectors)
        vector = *next++;
  };
  unflatten(b.loop(begin, end, step, flatten(),
                   [&](Value position, ValueRange carried) {
                     unflatten(carried);
                     buildBody(position);
                     return flatten();
                   }));
}

TileValue cpu::buildFold(Evaluator &outer, FoldOp fold) {
  Kernel &kernel = outer.getKernel();
  const FeatureSpace &space = kernel.getSpace();
  Value term = fold.getValue();
  std::optional<unsigned> found = space.findAxis(fold.getAxis());
  if (!found)
    return outer.get(term);
  unsigned axis = *found;
  outer.hoist(term, [&](Value value) { return !space.getAxes(value)[axis]; });

  LoopBuilder &b = kernel.getBuilder();
  AtomicRMWKind kind = fold.getKind();
  AxisSet axes = space.getAxes(term).set(axis);
  auto combineHalves = [&](Value left, Value right) {
    return combineVectors(b, kind, left, right);
  };
  int64_t extent = space.getShape()[axis];
  if (fold.getTree() && extent > 0 && extent <= kMaxWholeTree) {
    Tile whole = outer.getTile().with(axis, b.index(0), extent);
    return whole.foldByHalves(
        {axes, Evaluator(outer, whole, axis).get(term, axes)}, axis,
        combineHalves);
  }

  // Only a product that was written with its fold is always there to be fused.
  auto product = term.getDefiningOp<MulFOp>();
  bool mayFuse = product && product.getFastmath() == FastMathFlags::contract;
  int64_t step = fold.getTree() ? kTreeStep : 1;
  Tile first = outer.getTile().with(axis, b.index(0), step);
  TileValue total = splatIdentity(b, first, kind, fold.getType(), axes);
  Value end = kernel.getExtent(axis), covered = b.floorTo(end, step);
  buildReducingLoop(b, b.index(0), covered, step, total, [&](Value position) {
    Tile tile = first.with(axis, position, step);
    Evaluator scope(outer, tile, axis);
    addTerm(scope, kind, term, mayFuse, total);
  });
  if (step > 1) {
    buildReducingLoop(b, covered, end, step, total, [&](Value position) {
      Tile tile = first.with(axis, position, step, b.sub(end, position));
      Evaluator scope(outer, tile, axis);
      TileValue before = total;
      addTerm(scope, kind, term, mayFuse, total);
      for (int64_t vector : llvm::seq(std::ssize(total.vectors)))
        total.vectors[vector] =
            SelectOp::create(b, tile.buildMask(axes, vector),
                             total.vectors[vector], before.vectors[vector]);
    });
  }
  return first.foldByHalves(total, axis, combineHalves);
}
