//===- SinkLinearMaps.cpp - Matmuls behind a sum --------------------------===//

#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "LinearMaps.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

namespace {
/// Builds the sum of some messages for each destination, term by term.
class SinkingSum {
public:
  SinkingSum(ImplicitLocOpBuilder &builder, const Edges &edges, bool isSparse)
      : builder(builder), edges(edges), isSparse(isSparse) {}

  /// Returns whether `messages` are a linear map that nothing else needs, after
  /// any additions and any scaling of whole rows.
  static bool holdsLinearMap(Value messages, int depth = kMaxLinearDepth);

  Value build(Value messages);

private:
  /// Returns the operand of `map` through which it holds a linear map.
  static std::optional<unsigned> findLinearOperand(const Map &map, int depth);
  Value buildProducts(const LinearMap &map, Value sums);
  /// Sums `input`, in `shape`, after scaling it.
  Value buildScaled(const SweepBuilder::Input &input, ValueRange shape);

  ImplicitLocOpBuilder &builder;
  Edges edges;
  bool isSparse;
  /// The factors of each edge that the present term stands under.
  SmallVector<SweepBuilder::Input> scales;
};
} // namespace

std::optional<unsigned> SinkingSum::findLinearOperand(const Map &map,
                                                      int depth) {
  if (!isa<AddFOp, MulFOp>(map.op))
    return std::nullopt;
  for (unsigned operand : {0, 1}) {
    std::optional<SweepBuilder::Input> other = map.getInput(1 - operand);
    Value own = map.getWholeInput(operand);
    if (other && own && other->tensor != own &&
        (isa<AddFOp>(map.op) || (other->access.getAxisSet() >> 1).none()) &&
        holdsLinearMap(own, depth - 1))
      return operand;
  }
  return std::nullopt;
}

bool SinkingSum::holdsLinearMap(Value messages, int depth) {
  if (depth == 0 || !messages.hasOneUse() || !skipCasts(messages).hasOneUse())
    return false;
  // Whether a map of gathered rows is hoisted may depend on their number, on
  // which the bits must not.
  if (std::optional<LinearMap> map = LinearMap::match(messages))
    return hasLargeContraction(map->getOp()) &&
           getElementTypeOrSelf(map->getRows()) ==
               getElementTypeOrSelf(messages) &&
           !isMadeOfGathers(map->getRows());
  std::optional<Map> map = Map::match(messages);
  return map && findLinearOperand(*map, depth);
}

Value SinkingSum::buildScaled(const SweepBuilder::Input &input,
                              ValueRange shape) {
  SweepBuilder sweep(builder.getLoc(), shape);
  Value term = sweep.addInput(input.tensor, input.access);
  for (const SweepBuilder::Input &scale : llvm::reverse(scales))
    term = MulFOp::create(sweep.bodyBuilder, term,
                          sweep.addInput(scale.tensor, scale.access));
  return buildReduce(builder, edges, sweep.buildWithResult(builder, term),
                     AtomicRMWKind::addf);
}

Value SinkingSum::buildProducts(const LinearMap &map, Value sums) {
  if (!isSparse)
    return map.apply(builder, sums);
  // Each edge computes its destination's product, with the same bits. As they
  // all agree, any of them is their maximum.
  Value products = map.apply(
      builder, buildGather(builder, edges, sums, Domain::Destination));
  return buildReduce(builder, edges, products, AtomicRMWKind::maximumf,
                     Ties::Split);
}

Value SinkingSum::build(Value messages) {
  if (std::optional<LinearMap> map = LinearMap::match(messages)) {
    SmallVector<Value> shape = buildShape(builder, map->getRows());
    Value sums = buildScaled(
        {map->getRows(),
         Access::getIdentity(Domain::Uniform, static_cast<int>(shape.size()))},
        shape);
    // A row without edges is 0, even if a weight is infinite.
    return buildMasked(builder, buildProducts(*map, sums), edges.destination);
  }

  Map map = *Map::match(messages);
  unsigned operand = *findLinearOperand(map, kMaxLinearDepth);
  SweepBuilder::Input other = *map.getInput(1 - operand);
  if (isa<MulFOp>(map.op)) {
    scales.push_back(other);
    return build(map.getWholeInput(operand));
  }
  Value rest = buildScaled(other, buildShape(builder, messages));
  return buildMap(builder, {build(map.getWholeInput(operand)), rest},
                  [](ImplicitLocOpBuilder &b, ValueRange in) {
                    return AddFOp::create(b, in[0], in[1]);
                  });
}

namespace {
/// `sum(c * (h @ w + b))` becomes `sum(c * h) @ w + sum(c * b)`.
struct SinkLinearMap : OpRewritePattern<GenericOp> {
  SinkLinearMap(MLIRContext *context, const DenseSet<Value> &sparseIndices)
      : OpRewritePattern(context), sparseIndices(sparseIndices) {}

  LogicalResult matchAndRewrite(GenericOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<Reduction> sum = Reduction::match(op.getResult(0));
    if (!sum || sum->reduce.getKind() != AtomicRMWKind::addf ||
        !SinkingSum::holdsLinearMap(sum->messages))
      return rewriter.notifyMatchFailure(op, "is no sum of a linear map");

    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    Value sunk;
    {
      PinScope pin(op, ew::getAssignedPlace(op));
      sunk = SinkingSum(builder, sum->edges,
                        sparseIndices.contains(sum->edges.destination.indices))
                 .build(sum->messages);
    }
    replaceSweep(rewriter, op, sunk);
    return success();
  }

  const DenseSet<Value> &sparseIndices;
};
} // namespace

void sweep::populateSinkLinearMapPatterns(
    RewritePatternSet &patterns, const DenseSet<Value> &sparseIndices) {
  patterns.add<SinkLinearMap>(patterns.getContext(), sparseIndices);
}
