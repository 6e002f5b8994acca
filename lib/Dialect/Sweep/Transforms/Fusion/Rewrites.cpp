//===- Rewrites.cpp - Rules that change a single sweep --------------------===//

#include "FusionRules.h"
#include "FusionUtils.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// A wider row is a cache line of its own, wherever it lies.
constexpr int64_t kMaxReorderedRowBytes = 32;

/// Fewer rows than this are not worth sharing between threads.
constexpr int64_t kMinSharedRows = 256;

static bool isWorthSweeping(GenericOp op, FoldOp fold) {
  Value rows = op.getExtents()[fold.getAxis()];
  return fold.getType().getIntOrFloatBitWidth() >= 32 &&
         (getConstantIntValue(rows).value_or(INT64_MAX) >= kMinSharedRows ||
          llvm::any_of(op.getInputs(), hasRowPerEdge));
}

GenericOp ew::reduceRowsAsEdges(GenericOp op) {
  if (op.getGraph() || op.getNumResults() != 1)
    return nullptr;
  Draft draft(op);
  auto fold = draft.outputs[0].value.getDefiningOp<FoldOp>();
  if (!fold || !isWorthSweeping(op, fold))
    return nullptr;

  int rowAxis = static_cast<int>(fold.getAxis());
  draft.outputs[0].value =
      ReduceOp::create(draft.b, fold.getKind(), fold.getValue());
  if (!fold->use_empty())
    return nullptr;
  fold.erase();
  if (failed(promote(draft, rowAxis, Domain::Edge,
                     {.count = draft.extents[rowAxis]})))
    return nullptr;
  return replaceWithDraft(op, draft);
}

GenericOp ew::storeInSweepOrder(GenericOp op) {
  if (getRequiredTraversal(op) != Traversal::Grouped ||
      !isStatic(op.getGraph()) || isStatic(op.getResult(0)))
    return nullptr;
  Draft draft(op);
  for (Draft::Input &input : draft.inputs) {
    if (input.access.domain != Domain::Edge || !isStatic(input.tensor) ||
        getRowBytes(input.tensor).value_or(INT64_MAX) > kMaxReorderedRowBytes)
      continue;
    ImplicitLocOpBuilder builder(
        getOriginLocation(op.getLoc(), "reorder edges"), op);
    Draft copy = draftOverFeatures(builder, input.tensor, *draft.edges);
    copy.place = draft.place;
    input.tensor = copy.yield(builder, copy.read(input.tensor, Domain::Edge),
                              Domain::Slot);
    input.access.domain = Domain::Slot;
    return replaceWithDraft(op, draft);
  }
  return nullptr;
}

GenericOp ew::transposeStridedInput(GenericOp op) {
  Draft draft(op);
  AxisSet free = draft.getFreeAxes(), trees;
  for (auto fold : draft.body->getOps<FoldOp>())
    trees[fold.getAxis()] = trees[fold.getAxis()] || fold.getTree();
  // Free axes come first, and vectors run along the last of them.
  int last = static_cast<int>(free.count()) - 1;

  for (Draft::Input &input : draft.inputs) {
    Access &access = input.access;
    AxisSet axes = access.getAxisSet();
    bool isReread = op.getGraph() || (free & ~axes).any();
    if (last < 0 || !axes[last] || (axes & trees).any() || !isReread ||
        access.domain != Domain::Uniform || access.stretch.any() ||
        access.axes.back() == last || access.axes.back() == kUnit)
      continue;

    SmallVector<int> order = llvm::filter_to_vector(
        access.axes, [&](int axis) { return axis != last && axis != kUnit; });
    order.push_back(last);
    Draft copy(getOriginLocation(op.getLoc(), "transpose"), /*extents=*/{});
    copy.place = draft.place;
    SmallVector<int> numbers(draft.getNumAxes(), kUnit);
    for (int axis : order) {
      numbers[axis] = copy.getNumAxes();
      copy.extents.push_back(draft.extents[axis]);
    }
    renumber(access, numbers);
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    input.tensor = copy.yield(builder, copy.read(input.tensor, access));
    access.axes = order;
    return replaceWithDraft(op, draft);
  }
  return nullptr;
}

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

GenericOp ew::factorOutScale(GenericOp op) {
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
    Draft draft(op);
    return replaceWithDraft(op, draft);
  }
  return nullptr;
}
