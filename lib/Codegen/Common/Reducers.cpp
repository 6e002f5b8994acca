//===- Reducers.cpp - The arithmetic of reductions ------------------------===//

#include "Reducers.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

TileValue codegen::splatIdentity(LoopBuilder &b, const Tile &tile,
                                 AtomicRMWKind kind, Type type, AxisSet axes) {
  return tile.splat(getIdentityValue(kind, type, b, b.getLoc()), axes);
}

TileValue codegen::buildIdentity(Kernel &kernel, const Tile &tile,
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

Value codegen::combineVectors(LoopBuilder &b, AtomicRMWKind kind, Value total,
                              Value addition) {
  if (kind == AtomicRMWKind::maximumf)
    return buildFloatExtremum(b, CmpFPredicate::OGT, total, addition);
  if (kind == AtomicRMWKind::minimumf)
    return buildFloatExtremum(b, CmpFPredicate::OLT, total, addition);
  return getReductionOp(kind, b, b.getLoc(), total, addition);
}

void codegen::combine(LoopBuilder &b, AtomicRMWKind kind, TileValue &total,
                      const TileValue &addition) {
  for (auto [vector, added] : llvm::zip_equal(total.vectors, addition.vectors))
    vector = combineVectors(b, kind, vector, added);
}

/// Products are fused into sums here, and nowhere by LLVM, so that no two
/// kernels fuse differently.
static void addTerm(BodyEmitter &scope, AtomicRMWKind kind, Value term,
                    bool mayFuse, TileValue &total) {
  LoopBuilder &b = scope.getKernel().getBuilder();
  auto product = term.getDefiningOp<MulFOp>();
  if (!product || !mayFuse || kind != AtomicRMWKind::addf ||
      product->getParentOp() != scope.getKernel().getOp())
    return codegen::combine(b, kind, total,
                            {total.axes, scope.get(term, total.axes)});
  SmallVector<Value> lefts = scope.get(product.getLhs(), total.axes);
  SmallVector<Value> rights = scope.get(product.getRhs(), total.axes);
  for (auto [vector, left, right] :
       llvm::zip_equal(total.vectors, lefts, rights))
    vector = vector::FMAOp::create(b, left, right, vector);
}

void codegen::accumulate(BodyEmitter &edge, ReduceOp reduce, TileValue &total) {
  // A softmax's maximum need not hold a NaN, which reaches its sum anyway.
  if (reduce.getKind() == AtomicRMWKind::maximumf &&
      reduce.getTies() == Ties::None) {
    LoopBuilder &b = edge.getKernel().getBuilder();
    SmallVector<Value> terms = edge.get(reduce.getValue(), total.axes);
    for (auto [vector, term] : llvm::zip_equal(total.vectors, terms))
      vector = SelectOp::create(
          b, CmpFOp::create(b, CmpFPredicate::OGT, term, vector), term, vector);
    return;
  }
  addTerm(edge, reduce.getKind(), reduce.getValue(), /*mayFuse=*/true, total);
}

void codegen::accumulate(BodyEmitter &point, FoldOp fold, TileValue &total) {
  // Only a product that was written with its fold is always there to be fused.
  auto product = fold.getValue().getDefiningOp<MulFOp>();
  addTerm(point, fold.getKind(), fold.getValue(),
          product && product.getFastmath() == FastMathFlags::contract, total);
}

void codegen::buildReducingLoop(LoopBuilder &b, Value begin, Value end,
                                Value step, MutableArrayRef<TileValue> totals,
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

TileValue codegen::buildFold(BodyEmitter &outer, FoldOp fold) {
  Kernel &kernel = outer.getKernel();
  const FeatureSpace &space = kernel.getSpace();
  Value term = fold.getValue();
  std::optional<unsigned> found = space.findAxis(fold.getAxis());
  if (!found)
    return outer.get(term);
  unsigned axis = *found;
  outer.hoist(term, [&](Value value) { return !space.getAxes(value)[axis]; });

  if (fold.getTree())
    return kernel.buildTreeFold(outer, fold, axis);

  LoopBuilder &b = kernel.getBuilder();
  TileValue total = splatIdentity(b, outer.getTile(), fold.getKind(),
                                  fold.getType(), space.getAxes(fold));
  buildReducingLoop(b, b.index(0), kernel.getExtent(axis), b.index(1), total,
                    [&](Value position) {
                      Tile tile = outer.getTile().with(axis, position, 1);
                      BodyEmitter scope(outer, tile, axis);
                      accumulate(scope, fold, total);
                    });
  return total;
}
