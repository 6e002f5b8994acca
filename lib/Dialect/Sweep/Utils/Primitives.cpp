//===- Primitives.cpp - The sweeps that all others are fused from ---------===//

#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

sweep::PinScope::PinScope(Operation *anchor, std::optional<Place> place,
                          bool includesAnchor)
    : place(place), block(anchor->getBlock()),
      before(block ? anchor->getPrevNode() : nullptr),
      after(block && includesAnchor ? anchor->getNextNode() : anchor) {}

sweep::PinScope::~PinScope() {
  if (!place || !block)
    return;
  for (Operation *op = before ? before->getNextNode() : &block->front();
       op != after; op = op->getNextNode())
    if (isa<GenericOp, IndexBoundOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp>(op))
      assignPlace(op, place);
}

SweepBuilder sweep::createFeatureSweep(ImplicitLocOpBuilder &builder,
                                       Value rows, const Edges &edges) {
  return {builder.getLoc(), ValueRange(buildShape(builder, rows)).drop_front(),
          edges};
}

Value sweep::buildGather(ImplicitLocOpBuilder &builder, const Edges &edges,
                         Value nodes, Domain end) {
  SweepBuilder sweep = createFeatureSweep(builder, nodes, edges);
  return sweep.buildWithResult(builder, sweep.addInput(nodes, end),
                               Domain::Edge);
}

Value sweep::buildReduce(ImplicitLocOpBuilder &builder, const Edges &edges,
                         Value messages, arith::AtomicRMWKind kind, Ties ties) {
  SweepBuilder sweep = createFeatureSweep(builder, messages, edges);
  Value reduced = ReduceOp::create(
      sweep.bodyBuilder, kind, sweep.addInput(messages, Domain::Edge), ties);
  return sweep.buildWithResult(builder, reduced, Domain::Destination);
}

Value sweep::buildSoftmax(ImplicitLocOpBuilder &builder, const Edges &edges,
                          Value logits) {
  using namespace arith;
  auto toEdges = [&](Value rows) {
    return buildGather(builder, edges, rows, Domain::Destination);
  };
  // The maximum only guards against overflow, so its gradient cancels.
  Value maxima =
      buildReduce(builder, edges, logits, AtomicRMWKind::maximumf, Ties::None);
  Value numerators =
      buildMap(builder, {logits, toEdges(maxima)},
               [](ImplicitLocOpBuilder &b, ValueRange in) {
                 return math::ExpOp::create(b, SubFOp::create(b, in[0], in[1]));
               });
  Value scales = buildMap(
      builder, buildReduce(builder, edges, numerators, AtomicRMWKind::addf),
      [](ImplicitLocOpBuilder &b, ValueRange in) {
        return DivFOp::create(b, createScalar(b, in[0].getType(), 1), in[0]);
      });
  // The scale is at most 1, so a later sum may take it out of its terms.
  return buildMap(builder, {numerators, toEdges(scales)},
                  [](ImplicitLocOpBuilder &b, ValueRange in) {
                    return MulFOp::create(b, in[0], in[1],
                                          FastMathFlags::reassoc);
                  });
}

Value sweep::buildMap(
    ImplicitLocOpBuilder &builder, ValueRange tensors,
    function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> compute) {
  SweepBuilder sweep(builder.getLoc(), buildShape(builder, tensors.front()));
  auto elements = llvm::map_to_vector(
      tensors, [&](Value tensor) { return sweep.addInput(tensor); });
  return sweep.buildWithResult(builder, compute(sweep.bodyBuilder, elements));
}

Value sweep::buildSplat(ImplicitLocOpBuilder &builder, ValueRange shape,
                        Value scalar) {
  return SweepBuilder(builder.getLoc(), shape).buildWithResult(builder, scalar);
}

Value sweep::buildConvert(ImplicitLocOpBuilder &builder, Value value,
                          Type type) {
  if (!isa<TensorType>(value.getType()))
    return convertElement(builder, value, type);
  if (getElementTypeOrSelf(value) == type)
    return value;
  return buildMap(builder, value, [&](ImplicitLocOpBuilder &b, ValueRange in) {
    return convertElement(b, in[0], type);
  });
}

/// Lanes should run along an axis that is the last of all its inputs, unless
/// those make an outer product, whose own axes fill the lanes better.
static bool prefersTree(const SweepBuilder &sweep, int axis) {
  SmallVector<AxisSet> readers;
  for (const SweepBuilder::Input &input : sweep.inputs) {
    if (!input.access.getAxisSet()[axis])
      continue;
    AxisSet &used = readers.emplace_back();
    for (int own : input.access.axes) {
      if (own == kUnit || isOneInteger(sweep.extents[own]))
        continue;
      if (used[axis])
        return false;
      used.set(own);
    }
  }
  return llvm::all_of(readers, [&](AxisSet left) {
    return llvm::all_of(readers, [&](AxisSet right) {
      return (left & ~right).none() || (right & ~left).none();
    });
  });
}

Value sweep::buildFolds(SweepBuilder &sweep, Value value,
                        arith::AtomicRMWKind kind, AxisSet axes) {
  if (auto product = value.getDefiningOp<arith::MulFOp>();
      product && (axes << (kMaxAxes - sweep.getNumAxes())).any())
    product.setFastmath(arith::FastMathFlags::contract);
  for (int axis : llvm::reverse(llvm::seq(sweep.getNumAxes())))
    if (axes[axis])
      value = FoldOp::create(sweep.bodyBuilder, kind, value, axis,
                             prefersTree(sweep, axis));
  return value;
}

Value sweep::buildCollective(ImplicitLocOpBuilder &builder, Value block,
                             Value rows, ArrayRef<int32_t> group,
                             Type element) {
  block = skipCasts(block);
  SmallVector<Value> shape = buildShape(builder, block);
  SmallVector<int64_t> extents(getTensorType(shape, element).getShape());
  extents[0] = ShapedType::kDynamic;
  Value result = ewrt::CollectiveOp::create(
      builder, RankedTensorType::get(extents, getElementTypeOrSelf(block)),
      block, rows, group, getDType(element));
  // Later passes should know the extents that the operand has.
  shape[0] = rows ? rows : buildExtent(builder, result, 0);
  return buildReshape(builder, result, shape);
}
