//===- Evaluator.cpp - A sweep's body, on a tile --------------------------===//

#include "Evaluator.h"

#include "edgewise/Dialect/EWRT/EWRT.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

Value Position::getRow(Domain domain) const {
  switch (domain) {
  case Domain::Source:
    return source;
  case Domain::Edge:
    return edge;
  case Domain::Destination:
    return destination;
  case Domain::Uniform:
    return nullptr;
  }
  llvm_unreachable("unknown domain");
}

TileValue Evaluator::get(Value value) {
  for (const Evaluator *scope = this; scope; scope = scope->outer)
    if (auto known = scope->values.find(value); known != scope->values.end())
      return known->second;
  TileValue built = build(value);
  return values[value] = built;
}

TileValue Evaluator::build(Value value) {
  GenericOp op = kernel.getOp();
  if (!op.getRegion().isAncestor(value.getParentRegion()))
    return tile.splat(kernel.getCaptured(value));

  if (auto argument = dyn_cast<BlockArgument>(value)) {
    OpOperand &input = op.getInput(argument);
    return tile.load(kernel.getArray(input),
                     position.getRow(op.getAccess(input).getDomain()));
  }

  LoopBuilder &b = kernel.getBuilder();
  Operation *definition = value.getDefiningOp();
  if (isa<DegreeOp>(definition))
    return tile.splat(
        arith::IndexCastOp::create(b, value.getType(), position.degree));
  if (definition->hasTrait<OpTrait::ConstantLike>())
    return tile.splat(b.clone(*definition)->getResult(0));
  if (auto guard = dyn_cast<GuardOp>(definition))
    return buildGuard(guard);
  return buildElementwise(cast<OpResult>(value));
}

TileValue Evaluator::buildElementwise(OpResult result) {
  Operation *op = result.getOwner();
  AxisSet axes = kernel.getSpace().getAxes(result);
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return get(operand, axes); });

  TileValue value = {axes, {}};
  for (int64_t vector : llvm::seq(tile.getNumVectors(axes))) {
    Operation *copy = kernel.getBuilder().clone(*op);
    for (auto [index, vectors] : llvm::enumerate(operands))
      copy->setOperand(index, vectors[vector]);
    for (Value copied : copy->getResults())
      copied.setType(tile.getVectorType(axes, copied.getType()));
    value.vectors.push_back(copy->getResult(result.getResultNumber()));
  }
  return value;
}

TileValue Evaluator::buildGuard(GuardOp guard) {
  LoopBuilder &b = kernel.getBuilder();
  AxisSet axes = kernel.getSpace().getAxes(guard);
  SmallVector<Value> conditions = get(guard.getCondition(), axes);
  SmallVector<Value> guarded = get(guard.getValue(), axes);
  SmallVector<Value> fallbacks = get(guard.getFallback(), axes);
  Value allTrue =
      tile.splat(arith::ConstantIntOp::create(b, 1, 1), axes).vectors.front();

  TileValue value = {axes, {}};
  Value holds = allTrue;
  for (int64_t vector : llvm::seq(tile.getNumVectors(axes))) {
    Value condition = conditions[vector];
    value.vectors.push_back(arith::SelectOp::create(
        b, condition, guarded[vector], fallbacks[vector]));
    if (Value mask = tile.buildMask(axes, vector))
      condition = arith::SelectOp::create(b, mask, condition, allTrue);
    holds = b.createOrFold<arith::AndIOp>(condition, holds);
  }
  b.branch(vector::ReductionOp::create(b, vector::CombiningKind::AND, holds),
           [&](bool allHold) {
             if (!allHold)
               ewrt::ReportEdgeOp::create(b, guard.getLoc(), position.edge,
                                          guard.getMessage());
             return LoopBuilder::Values();
           });
  return value;
}

void Evaluator::prepare(EdgesOp edges) {
  visitUsedValuesDefinedAbove(edges.getRegion(), edges.getRegion(),
                              [&](OpOperand *use) { get(use->get()); });
}

void Evaluator::storeKept(EdgesOp edges) {
  GenericOp op = kernel.getOp();
  for (auto [output, value] :
       llvm::zip_equal(op.getOutputsMutable(), op.getYieldedValues()))
    if (isa<PerEdgeType>(value.getType()) && value.getDefiningOp() == edges)
      tile.store(get(edges.getMessage(cast<OpResult>(value))),
                 kernel.getArray(output), position.edge);
}

void Evaluator::storeRow() {
  GenericOp op = kernel.getOp();
  for (auto [output, value] :
       llvm::zip_equal(op.getOutputsMutable(), op.getYieldedValues()))
    if (!isa<PerEdgeType>(value.getType()))
      tile.store(get(value), kernel.getArray(output), position.destination);
}
