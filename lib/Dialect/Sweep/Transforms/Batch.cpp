//===- Batch.cpp - One function for a batch of features -------------------===//
//
// A batch on one graph is just one more feature axis, so each edge is visited
// once for all its members.
//
// 1. The chosen arguments get that axis, right after their rows.
// 2. From the first op to the last, each that reads a tensor with the axis gets
// it
//    too. A sweep broadcasts its other inputs.
// 3. A reshape that changes the rows is done with the batch in front.
//
//   %y = sweep.generic %g extents(%f) ins(%x at source (j) -> (j), %w at edge
//   ...)
//
// becomes
//
//   %y = sweep.generic %g extents(%size, %f)
//            ins(%x at source (b, j) -> (b, j), %w at edge ...)
//
//===----------------------------------------------------------------------===//

#include "Autodiff/Dependences.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_BATCHSWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Returns `items`, which has one for each axis, with `item` for the batch.
template <typename Items>
static Items withBatch(Items items, typename Items::value_type item) {
  items.insert(items.begin() + !items.empty(), item);
  return items;
}

static RankedTensorType addBatchAxis(Type type, int64_t size) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.clone(withBatch(llvm::to_vector(tensor.getShape()), size));
}

FailureOr<FunctionType>
sweep::getBatchedType(func::FuncOp function,
                      const BatchSweepsPassOptions &options) {
  FunctionType type = getDeclaredType(function);
  SmallVector<Type> inputs(type.getInputs()), results(type.getResults());
  SetVector<Type *> varying(llvm::from_range,
                            llvm::make_pointer_range(results));
  for (unsigned number : options.arguments) {
    if (number >= inputs.size())
      return emitError(function.getLoc())
             << "cannot batch argument " << number << ": @"
             << function.getName() << " has " << inputs.size()
             << ", counted from 0";
    varying.insert(&inputs[number]);
  }
  for (Type *own : varying) {
    auto tensor = dyn_cast<RankedTensorType>(*own);
    if (!tensor || getLayout(tensor) || tensor.getRank() >= EW_MAX_RANK ||
        options.size < 0)
      return emitError(function.getLoc())
             << "cannot make a batch of " << options.size << " of " << *own
             << ": it must be a tensor without a layout, of a rank below "
             << int{EW_MAX_RANK};
    *own = addBatchAxis(tensor, options.size);
  }
  return type.clone(inputs, results);
}

namespace {
class Batcher {
public:
  Batcher(func::FuncOp function, int64_t size)
      : b(ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                             &function.front())),
        size(arith::ConstantIndexOp::create(b, size)) {}

  /// Builds the batch of the result of `op`, if any of its operands varies.
  LogicalResult rewrite(Operation *op);
  /// Returns the batch of `tensor`, which is repeated if it does not vary.
  Value getBatch(Value tensor);

  ImplicitLocOpBuilder b;
  /// For each tensor that varies, the whole batch.
  DenseMap<Value, Value> batches;

private:
  Value build(GenericOp op);
  Value build(OffsetSizeAndStrideOpInterface op);
  /// Reshapes each member of `batch`.
  Value buildView(Value batch, SmallVector<Value> shape, bool keepsRows);
  Value swapFirstAxes(Value tensor);

  Value size;
};
} // namespace

Value Batcher::build(GenericOp op) {
  SweepBuilder sweep(op);
  int axis = sweep.getNumAxes();
  sweep.extents.push_back(size);
  auto addAxis = [&](Access &access) {
    access.axes.insert(access.axes.begin() +
                           (!access.getNumRowAxes() && !access.axes.empty()),
                       axis);
  };
  for (SweepBuilder::Input &input : sweep.inputs)
    if (Value batch = batches.lookup(input.tensor)) {
      input.tensor = batch;
      addAxis(input.access);
    }
  SweepBuilder::Output &output = sweep.outputs.front();
  output.replaces = nullptr;
  addAxis(output.access);

  // An output's axes must ascend.
  SetVector<int> order(llvm::from_range, output.access.axes);
  order.insert_range(llvm::seq(axis));
  order.remove(kUnit);
  sweep.keepAxes(order.getArrayRef());
  return sweep.build(b).getResult(0);
}

Value Batcher::swapFirstAxes(Value tensor) {
  SweepBuilder sweep(b.getLoc(), buildShape(b, tensor));
  if (sweep.getNumAxes() < 2)
    return tensor;
  Access read = Access::getIdentity(Domain::Uniform, sweep.getNumAxes());
  std::swap(sweep.extents[0], sweep.extents[1]);
  std::swap(read.axes[0], read.axes[1]);
  return sweep.buildWithResult(b, sweep.addInput(tensor, read));
}

Value Batcher::buildView(Value batch, SmallVector<Value> shape,
                         bool keepsRows) {
  if (keepsRows)
    return buildReshape(b, batch, withBatch(shape, size));
  shape.insert(shape.begin(), size);
  return swapFirstAxes(buildReshape(b, swapFirstAxes(batch), shape));
}

Value Batcher::build(OffsetSizeAndStrideOpInterface op) {
  auto offsets = withBatch(op.getMixedOffsets(), b.getIndexAttr(0));
  auto sizes = withBatch(op.getMixedSizes(), getAsOpFoldResult(size));
  auto strides = withBatch(op.getMixedStrides(), b.getIndexAttr(1));
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(*op))
    return buildView(
        tensor::ExtractSliceOp::create(b, getBatch(slice.getSource()), offsets,
                                       sizes, strides),
        buildShape(b, slice), sizes.size() == 1 || !slice.getDroppedDims()[0]);

  auto slice = cast<tensor::InsertSliceOp>(*op);
  Value part = buildView(
      getBatch(slice.getSource()),
      getValueOrCreateConstantIndexOp(b, b.getLoc(), op.getMixedSizes()),
      sizes.size() == 1 || !slice.getDroppedDims()[0]);
  Type type = tensor::ExtractSliceOp::inferResultType(
      cast<RankedTensorType>(part.getType()), sizes);
  part = b.createOrFold<tensor::CastOp>(type, part);
  return tensor::InsertSliceOp::create(b, part, getBatch(slice.getDest()),
                                       offsets, sizes, strides);
}

Value Batcher::getBatch(Value tensor) {
  if (Value known = batches.lookup(tensor))
    return known;
  // A concatenation stays one, whichever of its parts vary.
  tensor = skipCasts(tensor);
  if (auto slice = tensor.getDefiningOp<tensor::InsertSliceOp>())
    return build(cast<OffsetSizeAndStrideOpInterface>(*slice));
  SmallVector<Value> shape = withBatch(buildShape(b, tensor), size);
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return buildEmpty(b, shape, getElementTypeOrSelf(tensor));
  SweepBuilder sweep(b.getLoc(), shape);
  Access read = Access::getIdentity(Domain::Uniform, sweep.getNumAxes());
  read.axes.erase(read.axes.begin() + (shape.size() > 1));
  return sweep.buildWithResult(b, sweep.addInput(tensor, read));
}

LogicalResult Batcher::rewrite(Operation *op) {
  if (llvm::none_of(getSources(op),
                    [&](Value own) { return batches.contains(own); }))
    return success();
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (auto dim = dyn_cast<tensor::DimOp>(op); dim && dim.getConstantIndex()) {
    int64_t axis = *dim.getConstantIndex();
    dim.replaceAllUsesWith(
        buildExtent(b, batches.at(dim.getSource()), axis + (axis > 0)));
    return success();
  }

  PinScope pin(op, getAssignedPlace(op));
  Value batch;
  if (auto sweep = dyn_cast<GenericOp>(op);
      sweep && op->getNumResults() == 1 && sweep.getNumAxes() + 1 < kMaxAxes)
    batch = build(sweep);
  else if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
    batch = build(slice);
  else if (auto view = dyn_cast<ReshapeOp>(op))
    batch = buildView(getBatch(view.getSource()), view.getExtents(),
                      keepsRows(view, view.getSource()));
  else if (isa<tensor::CastOp>(op))
    batch = getBatch(op->getOperand(0));
  else
    return emitError(op->getLoc(),
                     "cannot batch this: indices, scalars, control flow and "
                     "collectives must be the same for the whole batch");
  batches[op->getResult(0)] = batch;
  return success();
}

namespace {
struct BatchSweepsPass : sweep::impl::BatchSweepsPassBase<BatchSweepsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto function = getOperation().lookupSymbol<func::FuncOp>(entry);
    if (!function || !function.getBody().hasOneBlock()) {
      emitError(getOperation().getLoc())
          << "there is no function @" << entry << " of one block";
      return signalPassFailure();
    }
    if (failed(batch(function)))
      signalPassFailure();
  }

  LogicalResult batch(func::FuncOp function) {
    FailureOr<FunctionType> type =
        getBatchedType(function, {entry, llvm::to_vector(arguments), size});
    if (failed(type))
      return failure();
    Block &body = function.front();
    eraseDeadOps(body);
    auto ops =
        llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
    Batcher batcher(function, size);
    SetVector<unsigned> numbers(llvm::from_range, arguments);
    for (unsigned number : numbers) {
      Value single = body.getArgument(number);
      batcher.batches[single] = body.addArgument(
          addBatchAxis(single.getType(), size), single.getLoc());
    }
    for (Operation *op : ops)
      if (failed(batcher.rewrite(op)))
        return failure();
    batcher.b.setInsertionPoint(body.getTerminator());
    for (OpOperand &result : body.getTerminator()->getOpOperands())
      result.set(batcher.b.createOrFold<tensor::CastOp>(
          addBatchAxis(result.get().getType(), size),
          batcher.getBatch(result.get())));

    // What is left of the single arguments is their extents.
    eraseDeadOps(body);
    for (unsigned number : numbers) {
      BlockArgument single = body.getArgument(number);
      Value batch = batcher.batches.at(single);
      for (Operation *dim : llvm::to_vector(single.getUsers())) {
        (void)batcher.rewrite(dim);
        dim->erase();
      }
      single.setType(batch.getType());
      batch.replaceAllUsesWith(single);
      function.removeArgAttr(number, EWDialect::kExampleAttrName);
    }
    body.eraseArguments(type->getNumInputs(), numbers.size());
    setSignature(function, *type);
    return success();
  }
};
} // namespace
