//===- SizeEstimates.cpp - How large tensors will be ----------------------===//

#include "edgewise/Dialect/Sweep/Analysis/SizeEstimates.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

constexpr int64_t kGuessedRows = 100'000;
constexpr int64_t kGuessedFeatures = 64;
constexpr int64_t kGuessedIterations = 10;

SizeEstimates::SizeEstimates(Operation *function) {
  for (BlockArgument argument : function->getRegion(0).getArguments())
    addArgument(argument);
  function->walk([&](Operation *op) {
    if (isa<GenericOp>(op->getParentOp()))
      return;
    if (auto tiled = dyn_cast<TiledOp>(op->getParentOp());
        tiled && !op->getPrevNode())
      addTile(tiled);
    for (OpResult result : op->getResults()) {
      if (isa<TensorType>(result.getType()))
        shapes[result] = inferShape(result);
      else if (result.getType().isIntOrIndex())
        addInteger(result);
    }
  });
  // A cotangent has no example, but is viewed in the shape of its result.
  for (BlockArgument argument : function->getRegion(0).getArguments())
    for (Operation *user : argument.getUsers())
      if (auto view = dyn_cast<ReshapeOp>(user);
          view && view.getSource() == argument && !isKnown(argument) &&
          view.getType().getRank() == view.getSource().getType().getRank())
        shapes[argument] = getShape(view);
}

void SizeEstimates::addArgument(BlockArgument argument) {
  DenseI64ArrayAttr example = getExample(argument);
  auto tensor = dyn_cast<RankedTensorType>(argument.getType());
  if (!example || example.size() != (tensor ? tensor.getRank() : 1))
    return;
  if (tensor)
    shapes[argument] = Shape(example.asArrayRef());
  else if (argument.getType().isIntOrIndex())
    integers[argument] = IntegerAttr::get(argument.getType(), example[0]);
}

/// All the tiles together do what one tile of all the edges would.
void SizeEstimates::addTile(TiledOp op) {
  auto graph = op.getGraph().getDefiningOp<GraphOp>();
  if (!graph)
    return;
  Value first = graph->getOperand(0);
  if (Extent count = graph.getNumEdges() ? find(first) : getShape(first)[0])
    integers[op.getCount()] = Builder(op).getIndexAttr(*count);
}

void SizeEstimates::addInteger(OpResult result) {
  Operation *op = result.getOwner();
  Attribute value;
  if (auto dim = dyn_cast<tensor::DimOp>(op); dim && dim.getConstantIndex()) {
    Shape shape = getShape(dim.getSource());
    if (auto axis = static_cast<size_t>(*dim.getConstantIndex());
        axis < shape.size() && shape[axis])
      value = IntegerAttr::get(result.getType(), *shape[axis]);
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (Extent holds = find(branch.getCondition()))
      value = integers.lookup((*holds ? branch.thenYield() : branch.elseYield())
                                  .getOperand(result.getResultNumber()));
  } else if (auto count = dyn_cast<ewrt::HaloCountOp>(op)) {
    // As if a rank saw only its own rows.
    if (auto halo = count.getHalo().getDefiningOp<ewrt::HaloOp>())
      value = integers.lookup(halo.getEndRow());
  } else if (auto count = dyn_cast<ewrt::NodeCountOp>(op)) {
    // The examples are those of the first rank.
    if (Extent end = find(count.getEndNode()), whole = find(count.getWhole());
        end && whole)
      value = IntegerAttr::get(result.getType(), std::min(*end, *whole));
  } else if (isScalarArithmetic(op) && op->getNumResults() == 1) {
    // On a copy, since a fold may change its op in place.
    OwningOpRef<Operation *> copy = op->clone();
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value own) { return integers.lookup(own); });
    SmallVector<OpFoldResult> folded;
    if (succeeded(copy.get()->fold(operands, folded)) && !folded.empty())
      value = isa<Value>(folded[0]) ? integers.lookup(cast<Value>(folded[0]))
                                    : cast<Attribute>(folded[0]);
  }
  if (isa_and_nonnull<IntegerAttr>(value))
    integers[result] = value;
}

SizeEstimates::Shape SizeEstimates::inferShape(OpResult result) const {
  auto findAll = [&](auto extents) {
    return llvm::map_to_vector(
        extents, [&](OpFoldResult extent) { return find(extent); });
  };
  return TypeSwitch<Operation *, Shape>(result.getOwner())
      .Case<IotaOp, ReshapeOp>(
          [&](auto op) { return findAll(op.getExtents()); })
      .Case([&](tensor::EmptyOp op) { return findAll(op.getMixedSizes()); })
      .Case([&](tensor::ExtractSliceOp op) {
        Shape shape;
        for (auto [axis, extent] : llvm::enumerate(op.getMixedSizes()))
          if (!op.getDroppedDims()[axis])
            shape.push_back(find(extent));
        return shape;
      })
      .Case<tensor::CastOp, TransferOp>(
          [&](auto op) { return getShape(op.getSource()); })
      .Case([&](DestinationStyleOpInterface op) {
        return getShape(op.getTiedOpOperand(result)->get());
      })
      .Case([&](VariableOp op) { return getShape(op.getValue()); })
      .Case([&](scf::IfOp op) {
        return getShape(op.thenYield().getOperand(result.getResultNumber()));
      })
      .Case([&](TiledOp op) {
        return getShape(op.getYieldedValues()[result.getResultNumber()]);
      })
      .Default([&](Operation *) { return getShape(result); });
}

SizeEstimates::Extent SizeEstimates::find(OpFoldResult integer) const {
  auto value = dyn_cast<Value>(integer);
  Attribute known = value ? integers.lookup(value) : cast<Attribute>(integer);
  return known ? getConstantIntValue(known) : std::nullopt;
}

SizeEstimates::Shape SizeEstimates::getShape(Value tensor) const {
  if (auto known = shapes.find(tensor); known != shapes.end())
    return known->second;
  if (Value init = findLoopInit(tensor))
    return getShape(init);
  return llvm::map_to_vector(
      cast<ShapedType>(tensor.getType()).getShape(), [](int64_t extent) {
        return ShapedType::isDynamic(extent) ? Extent() : extent;
      });
}

/// Returns what the extent `integer` is likely to be, if it is not known.
static int64_t guess(Value integer) {
  auto dim = integer.getDefiningOp<tensor::DimOp>();
  return dim && dim.getConstantIndex() != 0 ? kGuessedFeatures : kGuessedRows;
}

double SizeEstimates::get(Value integer) const {
  return static_cast<double>(
      std::max<int64_t>(find(integer).value_or(guess(integer)), 0));
}

double SizeEstimates::getExtent(Value tensor, int64_t axis) const {
  return static_cast<double>(std::max<int64_t>(
      getShape(tensor)[axis].value_or(axis ? kGuessedFeatures : kGuessedRows),
      0));
}

double SizeEstimates::getBytes(Value tensor) const {
  auto bytes = static_cast<double>(getElementBytes(tensor.getType()));
  for (int64_t axis : llvm::seq(cast<ShapedType>(tensor.getType()).getRank()))
    bytes *= getExtent(tensor, axis);
  return bytes;
}

bool SizeEstimates::isKnown(Value tensor) const {
  return !llvm::is_contained(getShape(tensor), std::nullopt);
}

double SizeEstimates::getNumEdges(Value graph) const {
  if (auto tiled = dyn_cast<TiledOp>(graph.getParentBlock()->getParentOp()))
    return get(tiled.getCount());
  auto op = graph.getDefiningOp<GraphOp>();
  if (!op)
    return kGuessedRows;
  Value first = op->getOperand(0);
  return op.getNumEdges() ? get(first) : getExtent(first, 0);
}

double SizeEstimates::getFrequency(Block *block) const {
  double frequency = 1;
  for (Operation *op = block->getParentOp(); op; op = op->getParentOp()) {
    if (isa<scf::WhileOp>(op))
      frequency *= kGuessedIterations;
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop)
      continue;
    Extent begin = find(loop.getLowerBound()), end = find(loop.getUpperBound());
    Extent step = find(loop.getStep());
    double count = kGuessedIterations;
    if (begin && end && step > 0)
      count = (static_cast<double>(*end) - static_cast<double>(*begin)) /
              static_cast<double>(*step);
    frequency *= std::max(std::ceil(count), 0.0);
  }
  return frequency;
}
