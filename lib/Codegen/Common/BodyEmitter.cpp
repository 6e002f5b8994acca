//===- BodyEmitter.cpp - A sweep's body, on a tile ------------------------===//

#include "BodyEmitter.h"

#include "Reducers.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

Value EdgeIndices::getRow(Domain domain) const {
  switch (domain) {
  case Domain::Source:
    return source;
  case Domain::Edge:
    return edge;
  case Domain::Slot:
    return slot;
  case Domain::Destination:
    return destination;
  case Domain::Uniform:
  case Domain::Lookup:
    return nullptr;
  }
  llvm_unreachable("unknown domain");
}

TileValue BodyEmitter::get(Value value) {
  AxisSet axes = kernel.getSpace().getAxes(value);
  for (const BodyEmitter *scope = this; scope; scope = scope->outer) {
    if (auto known = scope->values.find(value); known != scope->values.end())
      return known->second;
    // Further out, the same axis may belong to another fold.
    if (scope->foldedAxis && axes[*scope->foldedAxis])
      break;
  }
  TileValue built = build(value);
  return values[value] = built;
}

TileValue BodyEmitter::build(Value value) {
  GenericOp op = kernel.getOp();
  if (!op.getRegion().isAncestor(value.getParentRegion()))
    return tile.splat(kernel.getCaptured(value));

  if (auto argument = dyn_cast<BlockArgument>(value)) {
    OpOperand &input = op.getInputsMutable()[argument.getArgNumber()];
    return tile.load(kernel.getArray(input),
                     position.getRow(op.getDomain(input)));
  }

  LoopBuilder &b = kernel.getBuilder();
  Operation *definition = value.getDefiningOp();
  if (isa<DegreeOp>(definition))
    return tile.splat(
        arith::IndexCastOp::create(b, value.getType(), position.degree));
  if (definition->hasTrait<OpTrait::ConstantLike>())
    return tile.splat(b.clone(*definition)->getResult(0));
  if (auto lookup = dyn_cast<LookupOp>(definition))
    return buildLookup(lookup);
  if (auto guard = dyn_cast<GuardOp>(definition))
    return buildGuard(guard);
  if (auto fold = dyn_cast<FoldOp>(definition))
    return buildFold(*this, fold);
  return buildElementwise(cast<OpResult>(value));
}

TileValue BodyEmitter::buildElementwise(OpResult result) {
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

TileValue BodyEmitter::buildLookup(LookupOp lookup) {
  LoopBuilder &b = kernel.getBuilder();
  Value index =
      vector::ExtractOp::create(b, get(lookup.getIndex()).vectors.front(), 0);
  OpOperand &table =
      kernel.getOp().getInputsMutable()[cast<BlockArgument>(lookup.getTable())
                                            .getArgNumber()];
  return tile.load(kernel.getArray(table),
                   arith::IndexCastOp::create(b, b.getIndexType(), index));
}

TileValue BodyEmitter::buildGuard(GuardOp guard) {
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
  b.when(vector::ReductionOp::create(b, vector::CombiningKind::AND, holds),
         false, [&] {
           kernel.buildReport(guard,
                              position.edge ? position.edge : b.index(-1));
         });
  return value;
}

void BodyEmitter::hoist(ValueRange roots,
                        function_ref<bool(Value)> isInvariant) {
  SetVector<Value> reached;
  reached.insert_range(roots);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (isInvariant(value) &&
        (kernel.getSpace().getAxes(value) & ~bound).none())
      get(value);
    else if (Operation *definition = value.getDefiningOp())
      reached.insert_range(definition->getOperands());
  }
}

void BodyEmitter::store(OpOperand &output, bool mayStream) {
  GenericOp op = kernel.getOp();
  Value value =
      op.getYieldedValues()[op.getArrayNumber(output) - op.getInputs().size()];
  const BufferView &array = kernel.getArray(output);
  Value row = position.getRow(op.getDomain(output));
  TileValue stored = get(value);
  if (!mayStream || !array.isLarge || !tile.coversWholeLines(array))
    return tile.store(stored, array, row);
  kernel.getBuilder().branch(array.isLarge, [&](bool isLarge) {
    tile.store(stored, array, row, /*streams=*/isLarge);
    return LoopBuilder::Values();
  });
}
