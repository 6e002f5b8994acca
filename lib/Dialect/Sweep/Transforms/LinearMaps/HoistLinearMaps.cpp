//===- HoistLinearMaps.cpp - Matmuls in front of a gather -----------------===//

#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "LinearMaps.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

/// Coordinates need their exact differences, and have fewer features than this.
constexpr int64_t kMinDistributedFeatures = 16;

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
  while (tensor && steps.size() < kMaxLinearDepth) {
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
static bool isSumOfGathers(Value rows, int depth = kMaxLinearDepth) {
  std::optional<Map> map = rows && depth ? Map::match(rows) : std::nullopt;
  return map && isa<AddFOp, SubFOp>(map->op) &&
         llvm::all_of(llvm::seq(2U), [&](unsigned operand) {
           Value term = map->getWholeInput(operand);
           return term && (GatheredRows::match(term) ||
                           isSumOfGathers(term, depth / 2));
         });
}

bool sweep::isMadeOfGathers(Value rows) {
  return GatheredRows::match(rows) || isSumOfGathers(rows);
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

void sweep::populateHoistLinearMapPatterns(RewritePatternSet &patterns,
                                           const DenseSet<Value> &sparseIndices,
                                           bool masks) {
  patterns.add<HoistLinearMap>(patterns.getContext(), sparseIndices, masks);
  patterns.add(distributeLinearMap);
}
