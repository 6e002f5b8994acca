//===- FactorOutScale.cpp - A softmax's scale after the sum ---------------===//
//
// A softmax multiplies each edge by 1 / sum(exp), so a weighted sum would have
// to wait for that pass over the edges. The scale is the same for a whole row,
// and lowering has marked that product `reassoc`:
//
//   %weight = arith.mulf %exp, %scale fastmath<reassoc>
//   %sum = sweep.reduce addf (%weight * %value)
//
// becomes
//
//   %sum = (sweep.reduce addf (%exp * %value)) * %scale
//
// Both sums then share one pass.
//
//===----------------------------------------------------------------------===//

#include "FusionRules.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Bounds a search that shared factors would make exponential.
constexpr int kMaxProductDepth = 6;

/// If `product` has a factor that may be reassociated and does not vary by
/// edge, returns the product of the others and sets `scale` to it.
static Value stripScale(ImplicitLocOpBuilder &b, const BodyAnalysis &analysis,
                        Value product, Value &scale,
                        int depth = kMaxProductDepth) {
  auto op = product.getDefiningOp<arith::MulFOp>();
  if (!op || depth == 0 || !analysis.variesByEdge(product))
    return nullptr;
  if (op.getFastmath() == arith::FastMathFlags::reassoc &&
      !analysis.variesByEdge(op.getRhs())) {
    scale = op.getRhs();
    return op.getLhs();
  }
  for (auto [factor, other] :
       {std::pair<Value, Value>(op.getLhs(), op.getRhs()),
        {op.getRhs(), op.getLhs()}})
    if (Value rest = stripScale(b, analysis, factor, scale, depth - 1))
      return arith::MulFOp::create(b, rest, other);
  return nullptr;
}

/// Returns whether `value` can be computed for a destination without edges. An
/// input that is read only on edges need not have a row for those.
static bool isDefinedOnEveryRow(GenericOp op, Value value) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value numRows = Edges::of(op.getGraph())->destination.bound;
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    if (Operation *definition = reached[next].getDefiningOp();
        definition && !isa<ReduceOp>(definition))
      reached.insert_range(definition->getOperands());

  return llvm::all_of(op.getInputsMutable(), [&](OpOperand &input) {
    return op.getDomain(input) != Domain::Destination ||
           !reached.contains(
               op.getBody()->getArgument(op.getArrayNumber(input))) ||
           isSameExtent(buildExtent(builder, input.get(), 0), numRows);
  });
}

GenericOp sweep::factorOutScale(GenericOp op) {
  if (getRequiredTraversal(op) != Traversal::Grouped)
    return nullptr;
  BodyAnalysis analysis(op);
  for (auto reduce : op.getBody()->getOps<ReduceOp>()) {
    ImplicitLocOpBuilder b(reduce.getLoc(), reduce);
    Value scale;
    Value rest = reduce.getKind() == arith::AtomicRMWKind::addf
                     ? stripScale(b, analysis, reduce.getValue(), scale)
                     : Value();
    if (!rest || !isDefinedOnEveryRow(op, scale))
      continue;
    // A row without edges has no scale, only its 0.
    Value degree = DegreeOp::create(b);
    Value isEmpty = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, degree,
                                          createScalar(b, degree.getType(), 0));
    scale = arith::SelectOp::create(b, isEmpty,
                                    createScalar(b, scale.getType(), 0), scale);
    Value sum = ReduceOp::create(b, reduce.getKind(), rest);
    reduce.replaceAllUsesWith(arith::MulFOp::create(b, sum, scale).getResult());
    SweepBuilder sweep(op);
    return replaceWithSweep(op, sweep);
  }
  return nullptr;
}
