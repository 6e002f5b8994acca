//===- LowerShapeOps.cpp - Lowering and checking tensor and scf ops -------===//

#include "LoweringContext.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

static Value isNotNegative(Lowering &l, Value value) {
  return l.compare(CmpIPredicate::sge, value, l.index(0));
}

/// Returns a shape that the program gives, checked.
static SmallVector<Value> buildGivenShape(Lowering &l,
                                          ArrayRef<OpFoldResult> extents) {
  SmallVector<Value> shape =
      getValueOrCreateConstantIndexOp(l, l.getLoc(), extents);
  for (Value extent : shape)
    l.require(isNotNegative(l, extent), "is given the negative extent {0}",
              extent);
  return shape;
}

//===----------------------------------------------------------------------===//
// New tensors
//===----------------------------------------------------------------------===//

static void replaceBySplat(Lowering &l, Operation *op,
                           ValueRange dynamicExtents, Value scalar) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  l.replaceOp(buildSplat(
      l, buildGivenShape(l, getMixedValues(type.getShape(), dynamicExtents, l)),
      scalar));
}

static void lower(Lowering &l, tensor::SplatOp op) {
  replaceBySplat(l, op, op.getDynamicSizes(), op.getInput());
}

/// Zeros, so that a program that reads them gives the same bits on every run.
static void lower(Lowering &l, tensor::EmptyOp op) {
  replaceBySplat(l, op, op.getDynamicSizes(),
                 createScalar(l, op.getType().getElementType(), 0));
}

static void lower(Lowering &l, ConstantOp op) {
  if (auto splat = dyn_cast<SplatElementsAttr>(op.getValue()))
    replaceBySplat(l, op, /*dynamicExtents=*/{},
                   ConstantOp::create(l, splat.getSplatValue<TypedAttr>()));
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static void lower(Lowering &l, tensor::CastOp op) {
  l.replaceOp(skipCasts(op.getSource()));
}

static void lower(Lowering &l, tensor::DimOp op) {
  Value rank = l.index(op.getSource().getType().getRank());
  l.require(l.compare(CmpIPredicate::ult, op.getIndex(), rank),
            "asks for axis {0} of a tensor of rank {1}", {op.getIndex(), rank});
  if (op.getConstantIndex() && succeeded(l.getStatus()))
    l.replaceOp(l.extent(op.getSource(), *op.getConstantIndex()));
}

/// Returns the product of `extents`, checked not to wrap.
static Value buildProduct(Lowering &l, ValueRange extents) {
  Value product = l.index(1);
  for (Value extent : extents) {
    Value divisor = l.createOrFold<MaxSIOp>(extent, l.index(1));
    Value most = l.createOrFold<DivSIOp>(l.index(INT64_MAX), divisor);
    if (!isOneInteger(product))
      l.require(l.compare(CmpIPredicate::sle, product, most),
                "cannot have {0} times {1} elements", {product, extent});
    product = l.createOrFold<MulIOp>(product, extent);
  }
  return product;
}

static void lower(Lowering &l, tensor::CollapseShapeOp op) {
  SmallVector<Value> source = buildShape(l, op.getSrc()), shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(
        buildProduct(l, ValueRange(source).slice(group.front(), group.size())));
  if (shape.empty())
    l.requireEqual(buildProduct(l, source), l.index(1),
                   "cannot make {0} elements {1}");
  l.replaceOp(buildReshape(l, op.getSrc(), shape));
}

static void lower(Lowering &l, tensor::ExpandShapeOp op) {
  SmallVector<Value> shape = buildGivenShape(l, op.getMixedOutputShape());
  for (auto [axis, group] : llvm::enumerate(op.getReassociationIndices()))
    l.requireEqual(
        l.extent(op.getSrc(), static_cast<int64_t>(axis)),
        buildProduct(l, ValueRange(shape).slice(group.front(), group.size())),
        "cannot expand axis " + Twine(axis) +
            ", of extent {0}, into {1} elements");
  if (op.getSrcType().getRank() == 0)
    l.requireEqual(l.index(1), buildProduct(l, shape),
                   "cannot make {0} element {1}");
  l.replaceOp(buildReshape(l, op.getSrc(), shape));
}

static void lower(Lowering &l, tensor::ReshapeOp op) {
  SmallVector<OpFoldResult> extents;
  for (int64_t axis : llvm::seq(cast<ShapedType>(op.getType()).getRank()))
    extents.push_back(getValueOrCreateCastToIndexLike(
        l, l.getLoc(), l.getIndexType(),
        l.createOrFold<tensor::ExtractOp>(op.getShape(), l.index(axis))));
  SmallVector<Value> shape = buildGivenShape(l, extents);
  l.requireEqual(buildProduct(l, buildShape(l, op.getSource())),
                 buildProduct(l, shape),
                 "cannot reshape {0} elements into {1}");
  l.replaceOp(buildReshape(l, op.getSource(), shape));
}

//===----------------------------------------------------------------------===//
// Parts of tensors
//===----------------------------------------------------------------------===//

static void checkPosition(Lowering &l, Value tensor, ValueRange positions) {
  for (auto [axis, position] : llvm::enumerate(positions)) {
    Value extent = l.extent(tensor, static_cast<int64_t>(axis));
    l.require(l.compare(CmpIPredicate::ult, position, extent),
              "is given the position {0} on axis " + Twine(axis) +
                  ", of extent {1}",
              {position, extent});
  }
}

static void lower(Lowering &l, tensor::ExtractOp op) {
  checkPosition(l, op.getTensor(), op.getIndices());
}

static void lower(Lowering &l, tensor::InsertOp op) {
  checkPosition(l, op.getDest(), op.getIndices());
}

static void checkSlice(Lowering &l, OffsetSizeAndStrideOpInterface op,
                       Value whole) {
  SmallVector<Value> offsets =
      getValueOrCreateConstantIndexOp(l, l.getLoc(), op.getMixedOffsets());
  SmallVector<Value> sizes = buildGivenShape(l, op.getMixedSizes());
  SmallVector<Value> strides =
      getValueOrCreateConstantIndexOp(l, l.getLoc(), op.getMixedStrides());
  for (auto [axis, offset, size, stride] :
       llvm::enumerate(offsets, sizes, strides)) {
    l.require(l.compare(CmpIPredicate::sgt, stride, l.index(0)),
              "has the stride {0}, but it must be positive", stride);
    Value extent = l.extent(whole, static_cast<int64_t>(axis));
    Value available = l.createOrFold<CeilDivUIOp>(
        l.createOrFold<SubIOp>(extent, offset),
        l.createOrFold<MaxSIOp>(stride, l.index(1)));
    l.require(
        l.createOrFold<AndIOp>(l.compare(CmpIPredicate::ule, offset, extent),
                               l.compare(CmpIPredicate::ule, size, available)),
        "takes {0} elements from {1} on, {2} apart, on axis " + Twine(axis) +
            ", of extent {3}",
        {size, offset, stride, extent});
  }
}

static void lower(Lowering &l, tensor::ExtractSliceOp op) {
  checkSlice(l, op, op.getSource());
}

static void lower(Lowering &l, tensor::InsertSliceOp op) {
  checkSlice(l, op, op.getDest());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t axis = 0;
  for (auto [own, size] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped[own])
      l.requireEqual(l.extent(op.getSource(), axis++),
                     getValueOrCreateConstantIndexOp(l, l.getLoc(), size),
                     "inserts an extent of {0} into a slice of {1}");
}

static void lower(Lowering &l, tensor::ConcatOp op) {
  SmallVector<Value> shape = buildShape(l, op.getInputs().front());
  for (Value input : op.getInputs().drop_front())
    for (auto [axis, extent] : llvm::enumerate(buildShape(l, input)))
      shape[axis] = axis == op.getDim()
                        ? l.createOrFold<AddIOp>(shape[axis], extent)
                        : l.requireEqual(shape[axis], extent,
                                         "joins operands that have the extents "
                                         "{0} and {1} on axis " +
                                             Twine(axis));

  Value joined = buildEmpty(l, shape, op.getType().getElementType());
  SmallVector<OpFoldResult> offsets(shape.size(), l.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(shape.size(), l.getIndexAttr(1));
  Value offset = l.index(0);
  for (Value input : op.getInputs()) {
    input = skipCasts(input);
    SmallVector<Value> own = buildShape(l, input), dynamicExtents;
    auto type = cast<ShapedType>(input.getType());
    for (auto [axis, extent] : llvm::enumerate(own))
      if (type.isDynamicDim(axis))
        dynamicExtents.push_back(extent);
    offsets[op.getDim()] = offset;
    joined = tensor::InsertSliceOp::create(
        l, input, joined, offsets,
        getMixedValues(type.getShape(), dynamicExtents, l), strides);
    offset = l.createOrFold<AddIOp>(offset, own[op.getDim()]);
  }
  l.replaceOp(joined);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

static void lower(Lowering &l, scf::ForOp op) {
  Value step = getValueOrCreateCastToIndexLike(l, l.getLoc(), l.getIndexType(),
                                               op.getStep());
  l.require(l.compare(CmpIPredicate::sgt, step, l.index(0)),
            "has the step {0}, but it must be positive", step);
}

/// A loop keeps the shapes of its tensors, which lets everything that depends
/// only on shapes, such as a graph, be hoisted out of it.
static void lower(Lowering &l, scf::YieldOp op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!loop)
    return;
  for (auto [init, next] : llvm::zip_equal(loop.getInitArgs(), op.getResults()))
    if (auto type = dyn_cast<TensorType>(init.getType()))
      for (int64_t axis : llvm::seq(type.getRank()))
        l.requireEqual(l.extent(init, axis), l.extent(next, axis),
                       "changes axis " + Twine(axis) +
                           " of a loop's tensor from {0} to {1}, but a loop "
                           "must keep its shapes");
}

bool ew::lowerShapeOp(Lowering &lowering, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<ConstantOp, scf::ForOp, scf::YieldOp, tensor::CastOp,
            tensor::CollapseShapeOp, tensor::ConcatOp, tensor::DimOp,
            tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractOp,
            tensor::ExtractSliceOp, tensor::InsertOp, tensor::InsertSliceOp,
            tensor::ReshapeOp, tensor::SplatOp>([&](auto op) {
        lower(lowering, op);
        return true;
      })
      .Default(false);
}
