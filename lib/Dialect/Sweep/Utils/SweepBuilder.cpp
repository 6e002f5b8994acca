//===- SweepBuilder.cpp - A sweep that is being put together --------------===//

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

std::optional<Edges> Edges::of(Value graph) {
  if (auto tile = dyn_cast_if_present<BlockArgument>(graph))
    if (auto tiled = dyn_cast<TiledOp>(tile.getOwner()->getParentOp()))
      graph = tiled.getGraph();
  auto op = graph ? graph.getDefiningOp<GraphOp>() : nullptr;
  if (!op)
    return std::nullopt;
  return Edges{{op.getSrc(), op.getNumSources()},
               {op.getDst(), op.getNumDestinations()},
               op.getNumEdges()};
}

Value Edges::buildCount(ImplicitLocOpBuilder &builder) const {
  if (!source && !destination)
    return count;
  return buildExtent(builder, (source ? source : destination).indices, 0);
}

Value Edges::buildGraph(ImplicitLocOpBuilder &builder) const {
  return GraphOp::create(builder, source.indices, source.bound,
                         destination.indices, destination.bound,
                         source || destination ? Value() : count);
}

void sweep::renumber(Access &access, ArrayRef<int> numbers) {
  AxisSet stretch;
  for (int &axis : access.axes) {
    if (axis == kUnit)
      continue;
    if (access.stretch[axis] && numbers[axis] != kUnit)
      stretch.set(numbers[axis]);
    axis = numbers[axis];
  }
  access.stretch = stretch;
}

SweepBuilder::SweepBuilder(Location loc, ValueRange extents,
                           std::optional<Edges> edges)
    : edges(edges), extents(extents), bodyBuilder(loc, loc.getContext()) {
  bodyBuilder.setInsertionPointToEnd(body.get());
}

SweepBuilder::SweepBuilder(GenericOp op)
    : SweepBuilder(op.getLoc(), op.getExtents(), Edges::of(op.getGraph())) {
  place = ew::getAssignedPlace(op);
  IRMapping mapping;
  for (auto [argument, input] :
       llvm::zip_equal(op.getBody()->getArguments(), op.getInputsMutable()))
    mapping.map(argument, addInput(input.get(), Access(op.getAccess(input))));
  for (Operation &nested : op.getBody()->without_terminator())
    bodyBuilder.clone(nested, mapping);
  for (auto [value, output, result] : llvm::zip_equal(
           op.getYieldedValues(), op.getOutputsMutable(), op.getResults()))
    outputs.push_back(
        {mapping.lookupOrDefault(value), Access(op.getAccess(output)), result});
}

AxisSet SweepBuilder::getFreeAxes() const {
  AxisSet axes;
  for (const Output &output : outputs)
    axes |= output.access.getAxisSet();
  return axes;
}

AxisSet SweepBuilder::getFoldedAxes() const {
  AxisSet axes;
  for (auto fold : body->getOps<FoldOp>())
    axes.set(fold.getAxis());
  return axes;
}

Value SweepBuilder::addInput(Value tensor, const Access &access) {
  tensor = skipCasts(tensor);
  for (auto [input, argument] : llvm::zip(inputs, body->getArguments()))
    if (input.tensor == tensor && input.access == access)
      return argument;
  inputs.push_back({tensor, access});
  return body->addArgument(getElementTypeOrSelf(tensor), bodyBuilder.getLoc());
}

void SweepBuilder::removeDeadCode() {
  auto isDead = [&](Value value) {
    return value.use_empty() &&
           llvm::none_of(outputs, [&](const Output &output) {
             return output.value == value;
           });
  };
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (llvm::all_of(op.getResults(), isDead))
      op.erase();
  for (unsigned index : llvm::reverse(llvm::seq(body->getNumArguments()))) {
    if (isDead(body->getArgument(index))) {
      body->eraseArgument(index);
      inputs.erase(inputs.begin() + index);
    }
  }
}

void SweepBuilder::keepAxes(ArrayRef<int> order) {
  SmallVector<int> numbers(extents.size(), kUnit);
  for (auto [number, axis] : llvm::enumerate(order))
    numbers[axis] = static_cast<int>(number);
  extents = llvm::map_to_vector(order, [&](int axis) { return extents[axis]; });
  for (Input &input : inputs)
    renumber(input.access, numbers);
  for (Output &output : outputs)
    renumber(output.access, numbers);
  for (auto fold : body->getOps<FoldOp>())
    fold.setAxis(numbers[fold.getAxis()]);
}

/// Also puts the folded axes last, so that vectors can run along them.
void SweepBuilder::removeUnusedAxes() {
  SmallVector<int> order;
  for (AxisSet group : {getFreeAxes(), getFoldedAxes()})
    for (int axis : llvm::seq(getNumAxes()))
      if (group[axis])
        order.push_back(axis);
  keepAxes(order);
}

GenericOp SweepBuilder::build(ImplicitLocOpBuilder &builder) {
  removeDeadCode();
  removeUnusedAxes();
  YieldOp::create(bodyBuilder,
                  llvm::map_to_vector(outputs, std::mem_fn(&Output::value)));

  ImplicitLocOpBuilder outer(bodyBuilder.getLoc(), builder);
  auto tiled = dyn_cast_if_present<TiledOp>(builder.getBlock()->getParentOp());
  SmallVector<Value> inits;
  SmallVector<Attribute> accesses;
  for (const Input &input : inputs)
    accesses.push_back(
        input.access.getAttr(bodyBuilder.getContext(), extents.size()));
  for (const Output &output : outputs) {
    SmallVector<Value> shape;
    if (tiled && output.access.domain == Domain::Slot)
      shape.push_back(tiled.getCount());
    else if (output.access.domain != Domain::Uniform)
      shape.push_back(isPerEdge(output.access.domain)
                          ? edges->buildCount(outer)
                          : edges->destination.bound);
    for (int axis : output.access.axes)
      shape.push_back(axis == kUnit ? arith::ConstantIndexOp::create(outer, 1)
                                    : extents[axis]);
    inits.push_back(buildEmpty(outer, shape, output.value.getType()));
    accesses.push_back(
        output.access.getAttr(bodyBuilder.getContext(), extents.size()));
  }

  Value graph;
  if (edges)
    graph = tiled ? tiled.getTile() : edges->buildGraph(outer);
  auto op = GenericOp::create(
      outer, ValueRange(inits).getTypes(), graph, extents,
      llvm::map_to_vector(inputs, std::mem_fn(&Input::tensor)), inits,
      outer.getArrayAttr(accesses), /*schedule=*/nullptr);
  op.getRegion().push_back(body.release());
  ew::assignPlace(op, place);

  for (auto [output, result] : llvm::zip_equal(outputs, op.getResults())) {
    if (!output.replaces)
      continue;
    // Splitting an axis raises an output's rank.
    Value replacement = result;
    if (cast<ShapedType>(result.getType()).getRank() !=
        cast<ShapedType>(output.replaces.getType()).getRank())
      replacement =
          buildReshape(outer, result, buildShape(outer, output.replaces));
    replaceTensor(outer, output.replaces, replacement);
  }
  return op;
}

Value SweepBuilder::buildWithResult(ImplicitLocOpBuilder &builder, Value value,
                                    const Access &access) {
  outputs = {{value, access}};
  return build(builder).getResult(0);
}
