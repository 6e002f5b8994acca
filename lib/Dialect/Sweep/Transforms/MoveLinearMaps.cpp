//===- MoveLinearMaps.cpp - Matmuls on nodes in place of edges ------------===//
//
// A graph has several times as many edges as nodes, so a matmul should run on
// the nodes wherever linearity allows. After `--sweep-simplify` has split those
// that read a concatenation, three patterns apply until none does:
//
// 1. Hoist: `gather(x) @ w` becomes `gather(x @ w)`, with the same bits.
// 2. Distribute: `(gather(x) - gather(y)) @ w` becomes two products to hoist.
// 3. Sink: `sum(c * (h @ w + b))` becomes `sum(c * h) @ w + sum(c * b)`.
//
//   %m = sweep.generic %g ins(%x at source) outs(... at edge)
//   %y = sweep.generic ins(%m, %w) { mulf, fold }
//
// becomes
//
//   %p = sweep.generic ins(%x, %w) { mulf, fold }
//   %y = sweep.generic %g ins(%p at source) outs(... at edge)
//
// The last two change the order of a sum, so only feature extents decide on
// them. A rounding to a narrower type is a sweep of its own, which no pattern
// crosses. Where examples show more nodes than edges, the products run on the
// edges.
//
// The gradient of hoisted weights sums over all nodes, where a NaN that no edge
// reads would be multiplied by 0. So for a gradient, those nodes are set to 0.
//
//===----------------------------------------------------------------------===//

#include "Fusion/StoreOrRecompute.h"
#include "edgewise/Dialect/Sweep/Analysis/SizeEstimates.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_MOVELINEARMAPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

/// Coordinates need their exact differences, and have fewer features than this.
constexpr int64_t kMinDistributedFeatures = 16;

/// Bounds how many sums and products a rewrite looks through.
constexpr int kMaxDepth = 6;

//===----------------------------------------------------------------------===//
// Linear maps
//===----------------------------------------------------------------------===//

namespace {
/// A dense sweep that multiplies each row of a tensor by the same weights.
struct LinearMap {
  static std::optional<LinearMap> match(Value tensor);

  Value getRows() const { return skipCasts(rows->get()); }
  GenericOp getOp() const { return cast<GenericOp>(rows->getOwner()); }

  /// Builds the same map of `other` rows.
  Value apply(ImplicitLocOpBuilder &builder, Value other) const {
    SweepBuilder sweep(getOp());
    sweep.outputs[0].replaces = nullptr;
    sweep.inputs[getOp().getArrayNumber(*rows)].tensor = skipCasts(other);
    sweep.extents[0] = buildExtent(builder, other, 0);
    return sweep.build(builder).getResult(0);
  }

  OpOperand *rows;
};
} // namespace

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

static std::optional<int64_t> countFeatures(Value rows) {
  std::optional<int64_t> bytes = getRowBytes(rows);
  return bytes ? std::optional(*bytes / ew::getElementBytes(rows.getType()))
               : std::nullopt;
}

/// Returns whether a map is better computed on nodes. A small one that widens
/// its rows costs less than gathering those would.
static bool isWorthMoving(const LinearMap &map) {
  return hasLargeContraction(map.getOp()) ||
         countFeatures(map.getOp().getResult(0)).value_or(INT64_MAX) <=
             countFeatures(map.getRows()).value_or(0);
}

/// Returns `rows` with 0 in each that no edge has at its `end`.
static Value buildMasked(ImplicitLocOpBuilder &builder, Value rows,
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

static void replaceSweep(PatternRewriter &rewriter, GenericOp op, Value value) {
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op.getResult(0).getType(), value));
}

//===----------------------------------------------------------------------===//
// In front of a gather
//===----------------------------------------------------------------------===//

namespace {
/// Rows of nodes on the edges, perhaps reshaped or converted there.
struct GatheredRows {
  static std::optional<GatheredRows> match(Value tensor);

  /// Does the steps to `nodes` in place of the gathered rows.
  Value applySteps(ImplicitLocOpBuilder &builder, Value nodes) const;

  Gather gather;
  /// From the last to the first.
  SmallVector<Operation *> steps;
};
} // namespace

std::optional<GatheredRows> GatheredRows::match(Value tensor) {
  SmallVector<Operation *> steps;
  while (tensor && steps.size() < kMaxDepth) {
    if (std::optional<Gather> gather = Gather::match(tensor))
      return GatheredRows{*gather, steps};
    tensor = skipCasts(tensor);
    steps.push_back(tensor.getDefiningOp());
    auto view = tensor.getDefiningOp<ReshapeOp>();
    std::optional<Map> map = Map::match(tensor);
    if (view && keepsRows(view, view.getSource()))
      tensor = view.getSource();
    else if (map && isa<ExtFOp, TruncFOp>(map->op))
      tensor = map->getWholeInput(0);
    else
      break;
  }
  return std::nullopt;
}

Value GatheredRows::applySteps(ImplicitLocOpBuilder &builder,
                               Value nodes) const {
  for (Operation *step : llvm::reverse(steps)) {
    SmallVector<Value> shape = buildShape(builder, step->getResult(0));
    shape[0] = buildExtent(builder, nodes, 0);
    nodes = isa<ReshapeOp>(step)
                ? buildReshape(builder, nodes, shape)
                : buildConvert(builder, nodes,
                               getElementTypeOrSelf(step->getResult(0)));
  }
  return nodes;
}

namespace {
/// `gather(x) @ w` becomes `gather(x @ w)`.
struct HoistLinearMap : OpRewritePattern<GenericOp> {
  HoistLinearMap(MLIRContext *context, const DenseSet<Value> &sparseIndices,
                 bool masks)
      : OpRewritePattern(context), sparseIndices(sparseIndices), masks(masks) {}

  LogicalResult matchAndRewrite(GenericOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<LinearMap> map = LinearMap::match(op.getResult(0));
    std::optional<GatheredRows> rows =
        map ? GatheredRows::match(map->getRows()) : std::nullopt;
    if (!rows || !isWorthMoving(*map))
      return rewriter.notifyMatchFailure(op, "is no costly map of a gather");
    const Gather &gather = rows->gather;
    if (sparseIndices.contains(gather.getEnd().indices))
      return rewriter.notifyMatchFailure(op, "its edges reach few nodes");

    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    Value gathered;
    {
      PinScope pin(op, ew::getAssignedPlace(op));
      Value nodes = rows->applySteps(builder, gather.nodes);
      if (masks)
        nodes = buildMasked(builder, nodes, gather.getEnd());
      gathered = buildGather(builder, gather.edges, map->apply(builder, nodes),
                             gather.domain);
    }
    replaceSweep(rewriter, op, gathered);
    return success();
  }

  const DenseSet<Value> &sparseIndices;
  bool masks;
};
} // namespace

/// Returns whether `rows` are sums and differences of gathered rows.
static bool isSumOfGathers(Value rows, int depth = kMaxDepth) {
  std::optional<Map> map = rows && depth ? Map::match(rows) : std::nullopt;
  return map && isa<AddFOp, SubFOp>(map->op) &&
         llvm::all_of(llvm::seq(2U), [&](unsigned operand) {
           Value term = map->getWholeInput(operand);
           return term && (GatheredRows::match(term) ||
                           isSumOfGathers(term, depth / 2));
         });
}

/// `(gather(x) - gather(y)) @ w` becomes `gather(x) @ w - gather(y) @ w`.
static LogicalResult distributeLinearMap(GenericOp op,
                                         PatternRewriter &rewriter) {
  std::optional<LinearMap> map = LinearMap::match(op.getResult(0));
  if (!map || !isSumOfGathers(map->getRows()) || !hasLargeContraction(op) ||
      countFeatures(map->getRows()).value_or(0) < kMinDistributedFeatures)
    return rewriter.notifyMatchFailure(op, "is no costly map of such a sum");

  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Map sum = *Map::match(map->getRows());
  Value distributed;
  {
    PinScope pin(op, ew::getAssignedPlace(op));
    Value left = map->apply(builder, sum.getWholeInput(0));
    Value right = map->apply(builder, sum.getWholeInput(1));
    distributed =
        buildMap(builder, {left, right},
                 [&](ImplicitLocOpBuilder &b, ValueRange in) -> Value {
                   if (isa<AddFOp>(sum.op))
                     return AddFOp::create(b, in[0], in[1]);
                   return SubFOp::create(b, in[0], in[1]);
                 });
  }
  replaceSweep(rewriter, op, distributed);
  return success();
}

//===----------------------------------------------------------------------===//
// Behind a sum
//===----------------------------------------------------------------------===//

namespace {
/// Builds the sum of some messages for each destination, term by term.
class SinkingSum {
public:
  SinkingSum(ImplicitLocOpBuilder &builder, const Edges &edges, bool isSparse)
      : builder(builder), edges(edges), isSparse(isSparse) {}

  /// Returns whether `messages` are a linear map that nothing else needs, after
  /// any additions and any scaling of whole rows.
  static bool holdsLinearMap(Value messages, int depth = kMaxDepth);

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
           !GatheredRows::match(map->getRows()) &&
           !isSumOfGathers(map->getRows());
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
  unsigned operand = *findLinearOperand(map, kMaxDepth);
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

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Returns the arrays of indices that the examples show to be fewer than their
/// nodes.
static DenseSet<Value> findSparseIndices(func::FuncOp function) {
  SizeEstimates sizes(function);
  DenseSet<Value> sparse;
  function.walk([&](GraphOp op) {
    Edges edges = *Edges::of(op);
    for (Edges::End end : {edges.source, edges.destination})
      if (end && sizes.isKnown(end.indices) &&
          !end.bound.getDefiningOp<IndexBoundOp>() &&
          sizes.get(end.bound) > sizes.getExtent(end.indices, 0))
        sparse.insert(end.indices);
  });
  return sparse;
}

namespace {
struct MoveLinearMapsPass
    : sweep::impl::MoveLinearMapsPassBase<MoveLinearMapsPass> {
  using Base::Base;

  void runOnOperation() override {
    DenseSet<Value> sparseIndices = findSparseIndices(getOperation());
    RewritePatternSet patterns(&getContext());
    patterns.add<HoistLinearMap>(&getContext(), sparseIndices, forGradient);
    patterns.add(distributeLinearMap);
    patterns.add<SinkLinearMap>(&getContext(), sparseIndices);
    // Gradients are taken of the arithmetic as it was written.
    if (failed(applyPatternsGreedily(
            getOperation(), std::move(patterns),
            GreedyRewriteConfig()
                .setUseTopDownTraversal()
                .setRegionSimplificationLevel(
                    GreedySimplifyRegionLevel::Disabled)
                .setMaxIterations(GreedyRewriteConfig::kNoLimit)
                .enableFolding(false)
                .enableConstantCSE(false))))
      signalPassFailure();
  }
};
} // namespace
