//===- LowerShapeOps.cpp - Lowering and checking tensor and scf ops -------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/Sweep/Utils/Slices.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

static Value isNotNegative(LoweringContext &context, Value value) {
  return context.compare(CmpIPredicate::sge, value, context.index(0));
}

/// Returns a shape that the program gives, checked.
static SmallVector<Value> buildGivenShape(LoweringContext &context,
                                          ArrayRef<OpFoldResult> extents) {
  SmallVector<Value> shape =
      getValueOrCreateConstantIndexOp(context, context.getLoc(), extents);
  for (Value extent : shape)
    context.require(isNotNegative(context, extent),
                    "is given the negative extent {0}", extent);
  return shape;
}

//===----------------------------------------------------------------------===//
// New tensors
//===----------------------------------------------------------------------===//

static void replaceBySplat(LoweringContext &context, Operation *op,
                           ValueRange dynamicExtents, Value scalar) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  context.replaceOp(buildSplat(
      context,
      buildGivenShape(context,
                      getMixedValues(type.getShape(), dynamicExtents, context)),
      scalar));
}

static void lower(LoweringContext &context, tensor::SplatOp op) {
  replaceBySplat(context, op, op.getDynamicSizes(), op.getInput());
}

/// Zeros, so that a program that reads them gives the same bits on every run.
static void lower(LoweringContext &context, tensor::EmptyOp op) {
  replaceBySplat(context, op, op.getDynamicSizes(),
                 createScalar(context, op.getType().getElementType(), 0));
}

static void lower(LoweringContext &context, ConstantOp op) {
  if (auto splat = dyn_cast<SplatElementsAttr>(op.getValue()))
    replaceBySplat(
        context, op, /*dynamicExtents=*/{},
        ConstantOp::create(context, splat.getSplatValue<TypedAttr>()));
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static void lower(LoweringContext &context, tensor::CastOp op) {
  context.replaceOp(skipCasts(op.getSource()));
}

static void lower(LoweringContext &context, tensor::DimOp op) {
  Value rank = context.index(op.getSource().getType().getRank());
  context.require(context.compare(CmpIPredicate::ult, op.getIndex(), rank),
                  "asks for axis {0} of a tensor of rank {1}",
                  {op.getIndex(), rank});
  if (op.getConstantIndex() && succeeded(context.getStatus()))
    context.replaceOp(context.extent(op.getSource(), *op.getConstantIndex()));
}

/// Returns the product of `extents`, checked not to wrap.
static Value buildProduct(LoweringContext &context, ValueRange extents) {
  Value product = context.index(1);
  for (Value extent : extents) {
    Value divisor = context.createOrFold<MaxSIOp>(extent, context.index(1));
    Value most =
        context.createOrFold<DivSIOp>(context.index(INT64_MAX), divisor);
    if (!isOneInteger(product))
      context.require(context.compare(CmpIPredicate::sle, product, most),
                      "cannot have {0} times {1} elements", {product, extent});
    product = context.createOrFold<MulIOp>(product, extent);
  }
  return product;
}

static void lower(LoweringContext &context, tensor::CollapseShapeOp op) {
  SmallVector<Value> source = buildShape(context, op.getSrc()), shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(buildProduct(
        context, ValueRange(source).slice(group.front(), group.size())));
  if (shape.empty())
    context.requireEqual(buildProduct(context, source), context.index(1),
                         "cannot make {0} elements {1}");
  context.replaceOp(buildReshape(context, op.getSrc(), shape));
}

static void lower(LoweringContext &context, tensor::ExpandShapeOp op) {
  SmallVector<Value> shape = buildGivenShape(context, op.getMixedOutputShape());
  for (auto [axis, group] : llvm::enumerate(op.getReassociationIndices()))
    context.requireEqual(
        context.extent(op.getSrc(), static_cast<int64_t>(axis)),
        buildProduct(context,
                     ValueRange(shape).slice(group.front(), group.size())),
        "cannot expand axis " + Twine(axis) +
            ", of extent {0}, into {1} elements");
  if (op.getSrcType().getRank() == 0)
    context.requireEqual(context.index(1), buildProduct(context, shape),
                         "cannot make {0} element {1}");
  context.replaceOp(buildReshape(context, op.getSrc(), shape));
}

static void lower(LoweringContext &context, tensor::ReshapeOp op) {
  SmallVector<OpFoldResult> extents;
  for (int64_t axis : llvm::seq(cast<ShapedType>(op.getType()).getRank()))
    extents.push_back(getValueOrCreateCastToIndexLike(
        context, context.getLoc(), context.getIndexType(),
        context.createOrFold<tensor::ExtractOp>(op.getShape(),
                                                context.index(axis))));
  SmallVector<Value> shape = buildGivenShape(context, extents);
  context.requireEqual(
      buildProduct(context, buildShape(context, op.getSource())),
      buildProduct(context, shape), "cannot reshape {0} elements into {1}");
  context.replaceOp(buildReshape(context, op.getSource(), shape));
}

//===----------------------------------------------------------------------===//
// Parts of tensors
//===----------------------------------------------------------------------===//

static void checkPosition(LoweringContext &context, Value tensor,
                          ValueRange positions) {
  for (auto [axis, position] : llvm::enumerate(positions)) {
    Value extent = context.extent(tensor, static_cast<int64_t>(axis));
    context.require(context.compare(CmpIPredicate::ult, position, extent),
                    "is given the position {0} on axis " + Twine(axis) +
                        ", of extent {1}",
                    {position, extent});
  }
}

static void lower(LoweringContext &context, tensor::ExtractOp op) {
  checkPosition(context, op.getTensor(), op.getIndices());
}

static void lower(LoweringContext &context, tensor::InsertOp op) {
  checkPosition(context, op.getDest(), op.getIndices());
}

static void checkSlice(LoweringContext &context,
                       OffsetSizeAndStrideOpInterface op, Value whole) {
  SmallVector<Value> offsets = getValueOrCreateConstantIndexOp(
      context, context.getLoc(), op.getMixedOffsets());
  SmallVector<Value> sizes = buildGivenShape(context, op.getMixedSizes());
  SmallVector<Value> strides = getValueOrCreateConstantIndexOp(
      context, context.getLoc(), op.getMixedStrides());
  for (auto [axis, offset, size, stride] :
       llvm::enumerate(offsets, sizes, strides)) {
    context.require(
        context.compare(CmpIPredicate::sgt, stride, context.index(0)),
        "has the stride {0}, but it must be positive", stride);
    Value extent = context.extent(whole, static_cast<int64_t>(axis));
    Value available = context.createOrFold<CeilDivUIOp>(
        context.createOrFold<SubIOp>(extent, offset),
        context.createOrFold<MaxSIOp>(stride, context.index(1)));
    context.require(context.createOrFold<AndIOp>(
                        context.compare(CmpIPredicate::ule, offset, extent),
                        context.compare(CmpIPredicate::ule, size, available)),
                    "takes {0} elements from {1} on, {2} apart, on axis " +
                        Twine(axis) + ", of extent {3}",
                    {size, offset, stride, extent});
  }
}

static void lower(LoweringContext &context, tensor::ExtractSliceOp op) {
  checkSlice(context, op, op.getSource());
}

static void lower(LoweringContext &context, tensor::InsertSliceOp op) {
  checkSlice(context, op, op.getDest());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t axis = 0;
  for (auto [own, size] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped[own])
      context.requireEqual(
          context.extent(op.getSource(), axis++),
          getValueOrCreateConstantIndexOp(context, context.getLoc(), size),
          "inserts an extent of {0} into a slice of {1}");
}

static void lower(LoweringContext &context, tensor::ConcatOp op) {
  SmallVector<Value> shape = buildShape(context, op.getInputs().front());
  for (Value input : op.getInputs().drop_front())
    for (auto [axis, extent] : llvm::enumerate(buildShape(context, input)))
      if (axis != op.getDim())
        shape[axis] = context.requireEqual(shape[axis], extent,
                                           "joins operands that have the "
                                           "extents {0} and {1} on axis " +
                                               Twine(axis));
  if (failed(context.getStatus()))
    return;

  auto axis = static_cast<int64_t>(op.getDim());
  SmallVector<Value> parts =
      llvm::filter_to_vector(op.getInputs(), [&](Value own) {
        return getStaticExtent(own, axis) != 0;
      });
  context.replaceOp(parts.empty() ? op.getInputs().front()
                                  : buildConcat(context, parts, axis));
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

static void lower(LoweringContext &context, scf::ForOp op) {
  Value step = getValueOrCreateCastToIndexLike(
      context, context.getLoc(), context.getIndexType(), op.getStep());
  context.require(context.compare(CmpIPredicate::sgt, step, context.index(0)),
                  "has the step {0}, but it must be positive", step);
}

/// A loop keeps the shapes of its tensors, which lets everything that depends
/// only on shapes, such as a graph, be hoisted out of it.
static void checkShapesKept(LoweringContext &context, Operation *terminator) {
  for (const CarriedValue &carried :
       getCarriedValues(terminator->getParentOp())) {
    Value init = findLoopInit(carried.receivers.front());
    auto type = init ? dyn_cast<TensorType>(init.getType()) : nullptr;
    for (OpOperand *next : carried.senders)
      if (type && next->getOwner() == terminator)
        for (int64_t axis : llvm::seq(type.getRank()))
          context.requireEqual(
              context.extent(init, axis), context.extent(next->get(), axis),
              "changes axis " + Twine(axis) +
                  " of a loop's tensor from {0} to {1}, but a loop "
                  "must keep its shapes");
  }
}

bool ew::lowerShapeOp(LoweringContext &context, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<ConstantOp, scf::ForOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::ConcatOp, tensor::DimOp, tensor::EmptyOp,
            tensor::ExpandShapeOp, tensor::ExtractOp, tensor::ExtractSliceOp,
            tensor::InsertOp, tensor::InsertSliceOp, tensor::ReshapeOp,
            tensor::SplatOp>([&](auto op) {
        lower(context, op);
        return true;
      })
      .Case<scf::ConditionOp, scf::YieldOp>([&](Operation *terminator) {
        checkShapesKept(context, terminator);
        return true;
      })
      .Default(false);
}
