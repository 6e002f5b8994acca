//===- RecognizeSoftmaxes.cpp - A softmax that is written out -------------===//
//
// People write a softmax over edges as PyG does:
//
//   %powers = exp(%logits - gather(stop_gradient(max(%logits))))
//   %weights = %powers / gather(sum(%powers) + 1e-16)
//
// with or without the `stop_gradient` and the small constant. That becomes the
// sweeps of `ew.edge_softmax`, which tell later passes two things: the maximum
// has no gradient, and the division can wait until a weighted sum has ended.
//
//===----------------------------------------------------------------------===//

#include "SimplifyRules.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

/// Returns the first operand of `tensor` if that is an `Op` of it, and
/// otherwise null.
template <typename Op>
static Value findOperand(Value tensor) {
  std::optional<Map> map = tensor ? Map::match<Op>(tensor) : std::nullopt;
  return map ? map->getWholeInput(0) : Value();
}

static Value skipStopGradient(Value tensor) {
  Value source = findOperand<ew::StopGradientOp>(tensor);
  return source ? source : tensor;
}

/// The sum is at least 1, so a constant this small does not change it.
static Value skipEpsilon(Value sum) {
  std::optional<Map> map = Map::match<AddFOp>(sum);
  Value addend = map ? map->getScalar(1) : Value();
  if (!addend || !map->getWholeInput(0))
    return sum;
  double limit = addend.getType().isF64() ? 0x1p-53 : 0x1p-24;
  if (auto narrowing = addend.getDefiningOp<TruncFOp>())
    addend = narrowing.getIn();
  APFloat epsilon(0.0);
  return matchPattern(addend, m_ConstantFloat(&epsilon)) &&
                 !epsilon.isNegative() && epsilon.convertToDouble() < limit
             ? map->getWholeInput(0)
             : sum;
}

/// Looks through the sweep that makes a row 0 if it has no edges. No edge reads
/// such a row.
static Value skipEmptyRows(Value rows, Value indices) {
  auto op = skipCasts(rows).getDefiningOp<GenericOp>();
  if (!op || op.getGraph() || op.getInputs().size() != 2)
    return rows;
  auto degrees = skipCasts(op.getInputs()[1]).getDefiningOp<GenericOp>();
  auto choice = op.getYieldedValues().front().getDefiningOp<SelectOp>();
  auto isEmpty =
      choice ? choice.getCondition().getDefiningOp<CmpIOp>() : nullptr;
  if (degrees && degrees.getYieldedValues().front().getDefiningOp<DegreeOp>() &&
      Edges::of(degrees.getGraph()).value_or(Edges()).destination.indices ==
          indices &&
      isEmpty && isEmpty.getPredicate() == CmpIPredicate::eq &&
      isEmpty.getLhs() == op.getBody()->getArgument(1) &&
      matchPattern(isEmpty.getRhs(), m_Zero()) &&
      choice.getFalseValue() == op.getBody()->getArgument(0) &&
      op.getAccesses()[0] == op.getAccesses()[2])
    return op.getInputs()[0];
  return rows;
}

/// Returns the reduction of `kind` that gives `tensor`, seen from its own
/// edges.
static std::optional<Reduction> matchReductionOnEdges(Value tensor,
                                                      AtomicRMWKind kind) {
  auto skip = kind == AtomicRMWKind::addf ? skipEpsilon : skipStopGradient;
  std::optional<Gather> gather =
      tensor ? Gather::match(skip(tensor)) : std::nullopt;
  if (!gather)
    return std::nullopt;
  Value indices = gather->getEnd().indices;
  std::optional<Reduction> reduction =
      Reduction::match(skipEmptyRows(skip(gather->nodes), indices));
  if (!reduction || reduction->reduce.getKind() != kind ||
      reduction->edges.destination.indices != indices)
    return std::nullopt;
  return reduction;
}

static void recognizeSoftmax(GenericOp op) {
  Value weights = op.getResult(0), powers = findOperand<DivFOp>(weights);
  Value shifted = findOperand<math::ExpOp>(powers);
  Value logits = findOperand<SubFOp>(shifted);
  if (!logits)
    return;
  std::optional<Reduction> sum = matchReductionOnEdges(
      Map::match(weights)->getWholeInput(1), AtomicRMWKind::addf);
  std::optional<Reduction> maximum = matchReductionOnEdges(
      Map::match(shifted)->getWholeInput(1), AtomicRMWKind::maximumf);
  if (!sum || !maximum || skipCasts(sum->messages) != powers ||
      skipStopGradient(skipCasts(maximum->messages)) != logits ||
      !(sum->edges.destination == maximum->edges.destination))
    return;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  PinScope pin(op, ew::getAssignedPlace(op));
  replaceTensor(builder, weights, buildSoftmax(builder, sum->edges, logits));
}

void sweep::recognizeSoftmaxes(func::FuncOp function) {
  for (Operation *op : getTensorOps(function))
    if (auto sweep = dyn_cast<GenericOp>(op))
      recognizeSoftmax(sweep);
}
