//===- Backward.cpp - The backward pass of one block ----------------------===//

#include "Backward.h"

#include "Dependences.h"
#include "ScalarDerivatives.h"
#include "SweepDerivatives.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

Type sweep::getCotangentType(Value value) {
  return getArithmeticType(getElementTypeOrSelf(value));
}

Backward::Backward(Operation *end, ValueRange variables)
    : b(end->getLoc(), end),
      forward(llvm::make_pointer_range(
          llvm::make_range(end->getBlock()->begin(), end->getIterator()))),
      variables(llvm::from_range, variables),
      active(llvm::from_range, variables) {
  for (Operation *op : forward)
    if (dependsOnActive(op))
      for (Value result : op->getResults())
        if (holdsFloats(result.getType()) && !stopsGradient(result))
          active.insert(result);
}

bool Backward::dependsOnActive(Operation *op) {
  return llvm::any_of(getSources(op),
                      [&](Value source) { return active.contains(source); });
}

Value sweep::buildCotangentSum(ImplicitLocOpBuilder &b, Value left,
                               Value right) {
  if (!left)
    return right;
  if (!isa<TensorType>(left.getType()))
    return arith::AddFOp::create(b, left, right);
  return buildMap(b, {left, right}, [](ImplicitLocOpBuilder &b, ValueRange in) {
    return arith::AddFOp::create(b, in[0], in[1]);
  });
}

void Backward::add(Value value, Value cotangent) {
  if (cotangent && active.contains(value))
    cotangents[value] =
        buildCotangentSum(b, cotangents.lookup(value), cotangent);
}

/// Returns `whole` with `part` where `slice` lies.
static Value buildInsertion(ImplicitLocOpBuilder &b, Value part, Value whole,
                            OffsetSizeAndStrideOpInterface slice) {
  return tensor::InsertSliceOp::create(b, part, whole, slice.getMixedOffsets(),
                                       slice.getMixedSizes(),
                                       slice.getMixedStrides());
}

/// Returns the cotangent that `slices` give `whole`, as one concatenation. They
/// must lie along one axis.
Value Backward::buildJoined(Value whole,
                            ArrayRef<tensor::ExtractSliceOp> slices) {
  auto ranges = llvm::map_to_vector(
      slices, [](tensor::ExtractSliceOp slice) { return *matchSlice(slice); });
  int64_t axis = ranges.front().axis;
  SmallVector<Value> shape = buildShape(b, whole), parts;
  for (AxisRange piece : cutAxis(ranges, *getStaticExtent(whole, axis))) {
    Value sum;
    for (auto [slice, range] : llvm::zip_equal(slices, ranges))
      if (range.offset <= piece.offset && piece.getEnd() <= range.getEnd())
        sum = buildCotangentSum(
            b, sum,
            buildSlice(b, cotangents.at(slice->getResult(0)),
                       {axis, piece.offset - range.offset, piece.size}));
    shape[axis] = arith::ConstantIndexOp::create(b, piece.size);
    parts.push_back(
        sum ? sum
            : buildSplat(b, shape,
                         createScalar(b, getCotangentType(whole), 0)));
  }
  return buildConcat(b, parts, axis);
}

Value Backward::finish(Value value) {
  llvm::MapVector<int64_t, SmallVector<tensor::ExtractSliceOp>> byAxis;
  SmallVector<tensor::ExtractSliceOp> slices =
      std::exchange(pendingSlices[value], {});
  // The first rows of a tensor can be sharded only as they are.
  bool arePrefixes = llvm::all_of(slices, [](tensor::ExtractSliceOp slice) {
    return slice.getSourceType().getRank() == 0 ||
           isZeroInteger(slice.getMixedOffsets().front());
  });
  for (tensor::ExtractSliceOp slice : slices) {
    b.setLoc(slice.getLoc());
    std::optional<AxisRange> range = matchSlice(slice);
    if (range && range->stride == 1 && (range->axis > 0 || !arePrefixes))
      byAxis[range->axis].push_back(slice);
    else
      add(value, buildInsertion(b, castToShapeOf(cotangents.at(slice), slice),
                                buildZeroCotangent(b, value), slice));
  }
  for (const auto &[axis, own] : byAxis)
    add(value, buildJoined(value, own));
  return cotangents.lookup(value);
}

Value sweep::buildZeroCotangent(ImplicitLocOpBuilder &b, Value like) {
  Value zero = createScalar(b, getCotangentType(like), 0);
  return isa<TensorType>(like.getType())
             ? buildSplat(b, buildShape(b, like), zero)
             : zero;
}

Value Backward::castToShapeOf(Value tensor, Value like) {
  Type type =
      cast<ShapedType>(like.getType()).clone(getElementTypeOrSelf(tensor));
  return b.createOrFold<tensor::CastOp>(type, tensor);
}

Value sweep::buildCheckedView(ImplicitLocOpBuilder &b, Value given, Value like,
                              const Twine &name, StringRef expected) {
  SmallVector<Value> shape = buildShape(b, like);
  for (auto [axis, extent] : llvm::enumerate(buildShape(b, given)))
    ewrt::AssertOp::create(b,
                           b.createOrFold<arith::CmpIOp>(
                               arith::CmpIPredicate::eq, extent, shape[axis]),
                           (name + " has the extent {0} on axis " +
                            Twine(axis) + ", but " + expected + " {1}")
                               .str(),
                           ValueRange{extent, shape[axis]});
  return buildReshape(b, given, shape);
}

void Backward::seed(Value result, unsigned number, Value cotangent) {
  if (isa<TensorType>(result.getType()))
    cotangent = buildCheckedView(b, cotangent, result,
                                 "the cotangent of result " + Twine(number),
                                 "that result has");
  add(result, buildConvert(b, cotangent, getCotangentType(result)));
}

LogicalResult Backward::propagate(GenericOp op, Value cotangent) {
  // Inputs that read one tensor in one way are a single source, whose
  // cotangent covers them all.
  SmallVector<std::pair<Value, Value>> sources;
  DenseSet<std::pair<Value, Attribute>> distinct;
  for (auto [input, argument] :
       llvm::zip(op.getInputsMutable(), op.getBody()->getArguments()))
    if (distinct.insert({skipCasts(input.get()), op.getAccess(input)}).second)
      sources.emplace_back(input.get(), argument);
  SetVector<Value> scalars;
  getUsedValuesDefinedAbove(op.getRegion(), scalars);
  for (Value scalar : scalars)
    sources.emplace_back(scalar, scalar);

  for (auto [outside, inside] : sources) {
    if (!active.contains(outside))
      continue;
    FailureOr<Value> part = buildSourceCotangent(b, op, inside, cotangent);
    if (failed(part))
      return failure();
    if (*part && outside == inside)
      part = tensor::ExtractOp::create(b, *part, ValueRange()).getResult();
    add(outside, *part);
  }
  return success();
}

LogicalResult Backward::propagateScalar(Operation *op, Value cotangent) {
  if (isa<scf::WhileOp>(op))
    return emitNotDifferentiable(op)
           << ", whose number of iterations is not known beforehand; use an "
              "'scf.for', or put its results behind 'ew.stop_gradient'";
  if (!isScalarArithmetic(op))
    return emitNotDifferentiable(op);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!active.contains(operand.get()))
      continue;
    FailureOr<Value> part = buildOperandCotangent(b, operand, cotangent);
    if (failed(part))
      return failure();
    add(operand.get(), *part);
  }
  return success();
}

LogicalResult Backward::propagate(Operation *op, Value cotangent) {
  if (auto generic = dyn_cast<GenericOp>(op))
    return propagate(generic, cotangent);
  Value source = op->getNumOperands() ? op->getOperand(0) : Value();
  if (isa<tensor::CastOp, VariableOp>(op)) {
    add(source, cotangent);
  } else if (isa<ReshapeOp>(op)) {
    add(source, buildReshape(b, cotangent, buildShape(b, source)));
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    pendingSlices[skipCasts(source)].push_back(slice);
  } else if (std::optional<Concat> concat = Concat::match(op->getResult(0))) {
    for (const auto &[part, range] : concat->parts)
      if (active.contains(part))
        add(part, buildSlice(b, cotangent, range));
  } else if (auto slice = dyn_cast<tensor::InsertSliceOp>(op)) {
    add(source, tensor::ExtractSliceOp::create(
                    b, slice.getSourceType().clone(getCotangentType(source)),
                    cotangent, slice.getMixedOffsets(), slice.getMixedSizes(),
                    slice.getMixedStrides()));
    add(slice.getDest(),
        buildInsertion(b, castToShapeOf(buildZeroCotangent(b, source), source),
                       cotangent, slice));
  } else if (auto collective = dyn_cast<ewrt::CollectiveOp>(op)) {
    Value rows = collective.getRows() ? Value() : buildExtent(b, source, 0);
    Value part = buildCollective(b, cotangent, rows, collective.getGroup(),
                                 getCotangentType(source));
    add(source, buildReshape(b, part, buildShape(b, source)));
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    add(source,
        tensor::InsertOp::create(b, cotangent, buildZeroCotangent(b, source),
                                 extract.getIndices()));
  } else if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    add(source, tensor::ExtractOp::create(b, cotangent, insert.getIndices()));
    add(insert.getDest(),
        tensor::InsertOp::create(b, buildZeroCotangent(b, source), cotangent,
                                 insert.getIndices()));
  } else if (isa<tensor::FromElementsOp>(op)) {
    Value flat =
        buildReshape(b, cotangent,
                     {arith::ConstantIndexOp::create(b, op->getNumOperands())});
    for (auto [position, element] : llvm::enumerate(op->getOperands()))
      add(element,
          tensor::ExtractOp::create(b, flat,
                                    {arith::ConstantIndexOp::create(
                                        b, static_cast<int64_t>(position))}));
  } else {
    return propagateScalar(op, cotangent);
  }
  return success();
}

/// Returns a bitcast by which an active value leaves `op` as integers. They get
/// no cotangent, so the gradient would silently be cut off.
Operation *Backward::findEscapingBits(Operation *op) {
  Operation *found = nullptr;
  if (!llvm::all_of(op->getResultTypes(), holdsFloats) && dependsOnActive(op))
    op->walk([&](arith::BitcastOp bitcast) { found = bitcast; });
  return found;
}

LogicalResult Backward::propagateAll(Operation *&op) {
  if (isa<scf::ForOp, scf::IfOp>(op)) {
    auto seeds = llvm::map_to_vector(
        op->getResults(), [&](Value result) { return finish(result); });
    b.setLoc(op->getLoc());
    if (llvm::all_of(seeds, std::logical_not()))
      return success();
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return propagate(branch, seeds);
    FailureOr<scf::ForOp> loop = propagate(cast<scf::ForOp>(op), seeds);
    if (succeeded(loop))
      op = *loop;
    return loop;
  }
  for (Value result : op->getResults()) {
    Value cotangent = variables.contains(result) ? nullptr : finish(result);
    b.setLoc(op->getLoc());
    if (cotangent && failed(propagate(op, cotangent)))
      return failure();
  }
  return success();
}

LogicalResult Backward::run() {
  for (Operation *&op : llvm::reverse(forward)) {
    if (Operation *bitcast = findEscapingBits(op))
      return emitNotDifferentiable(bitcast);
    PinScope pin(&*b.getInsertionPoint(),
                 op->getNumRegions() && !isa<GenericOp>(op)
                     ? std::nullopt
                     : getAssignedPlace(op));
    if (failed(propagateAll(op)))
      return failure();
  }
  return success();
}

Value Backward::getGradient(Value variable) {
  Value total = finish(variable);
  total = buildConvert(b, total ? total : buildZeroCotangent(b, variable),
                       getElementTypeOrSelf(variable));
  return isa<TensorType>(total.getType()) ? castToShapeOf(total, variable)
                                          : total;
}
