//===- LinearMaps.cpp - Matmuls of rows -----------------------------------===//

#include "LinearMaps.h"

#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

std::optional<LinearMap> LinearMap::match(Value tensor) {
  auto op = skipCasts(tensor).getDefiningOp<GenericOp>();
  if (!op || op.getGraph() || op.getNumResults() != 1 ||
      op.getInputs().size() != 2)
    return std::nullopt;
  Value term = op.getYieldedValues().front();
  for (FoldOp fold; (fold = term.getDefiningOp<FoldOp>()) &&
                    fold.getKind() == AtomicRMWKind::addf;)
    term = fold.getValue();
  auto product = term.getDefiningOp<MulFOp>();
  if (!product || term == op.getYieldedValues().front())
    return std::nullopt;
  SmallVector<Value, 2> factors(product->getOperands());
  for (Value &factor : factors)
    if (auto widening = factor.getDefiningOp<ExtFOp>())
      factor = widening.getIn();
  if (!std::ranges::is_permutation(
          factors, SmallVector<Value, 2>(op.getBody()->getArguments())))
    return std::nullopt;

  // The rows are the first axis of the result and of one factor.
  auto countsRows = [&](OpOperand &array) {
    Access access(op.getAccess(array));
    return !access.axes.empty() && access.axes[0] == 0 && access.stretch.none();
  };
  MutableArrayRef<OpOperand> arrays = op.getArrays();
  for (unsigned own : {0, 1})
    if (countsRows(arrays[own]) && countsRows(arrays[2]) &&
        !Access(op.getAccess(arrays[1 - own])).getAxisSet()[0])
      return LinearMap{&arrays[own]};
  return std::nullopt;
}

Value LinearMap::getRows() const { return skipCasts(rows->get()); }

Value LinearMap::apply(ImplicitLocOpBuilder &builder, Value other) const {
  SweepBuilder sweep(getOp());
  sweep.outputs[0].replaces = nullptr;
  sweep.inputs[getOp().getArrayNumber(*rows)].tensor = skipCasts(other);
  sweep.extents[0] = buildExtent(builder, other, 0);
  return sweep.build(builder).getResult(0);
}

Value sweep::buildMasked(ImplicitLocOpBuilder &builder, Value rows,
                         Edges::End end) {
  Value ones = buildSplat(builder, buildExtent(builder, end.indices, 0),
                          createScalar(builder, builder.getI64Type(), 1));
  Value degrees =
      buildReduce(builder, {.destination = end}, ones, AtomicRMWKind::addi);
  SweepBuilder sweep(builder.getLoc(), buildShape(builder, rows));
  ImplicitLocOpBuilder &b = sweep.bodyBuilder;
  Value element = sweep.addInput(rows);
  Value degree = sweep.addInput(degrees, {Domain::Uniform, 0});
  Value isReached = CmpIOp::create(b, CmpIPredicate::ne, degree,
                                   createScalar(b, degree.getType(), 0));
  return sweep.buildWithResult(
      builder, SelectOp::create(b, isReached, element,
                                createScalar(b, element.getType(), 0)));
}

void sweep::replaceSweep(PatternRewriter &rewriter, GenericOp op, Value value) {
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op.getResult(0).getType(), value));
}
