//===- Matchers.cpp - Recognising the sweeps that lowering makes ----------===//

#include "edgewise/Dialect/Sweep/Utils/Matchers.h"

using namespace mlir;
using namespace mlir::sweep;

static bool isIdentity(GenericOp op, OpOperand &array) {
  Access access(op.getAccess(array));
  return access ==
         Access::getIdentity(access.domain, static_cast<int>(op.getNumAxes()));
}

/// Returns the sweep over edges that gives `tensor` of one other tensor with
/// the same features, or null.
static GenericOp matchPrimitive(Value tensor) {
  auto op = skipCasts(tensor).getDefiningOp<GenericOp>();
  if (op && Edges::of(op.getGraph()) && op.getInputs().size() == 1 &&
      op.getNumResults() == 1 &&
      llvm::all_of(op.getArrays(),
                   [&](OpOperand &array) { return isIdentity(op, array); }))
    return op;
  return nullptr;
}

std::optional<Gather> Gather::match(Value tensor) {
  GenericOp op = matchPrimitive(tensor);
  if (!op || op.getYieldedValues().front() != op.getBody()->getArgument(0) ||
      op.getDomain(op.getArrays().back()) != Domain::Edge)
    return std::nullopt;
  Domain domain = op.getDomain(op.getArrays().front());
  if (domain != Domain::Source && domain != Domain::Destination)
    return std::nullopt;
  return Gather{op.getInputs().front(), *Edges::of(op.getGraph()), domain};
}

std::optional<Reduction> Reduction::match(Value tensor) {
  GenericOp op = matchPrimitive(tensor);
  auto reduce =
      op ? op.getYieldedValues().front().getDefiningOp<ReduceOp>() : nullptr;
  if (!reduce || reduce.getValue() != op.getBody()->getArgument(0) ||
      op.getDomain(op.getArrays().front()) != Domain::Edge ||
      op.getDomain(op.getArrays().back()) != Domain::Destination)
    return std::nullopt;
  return Reduction{op.getInputs().front(), *Edges::of(op.getGraph()), reduce};
}

std::optional<Map> Map::match(Value tensor) {
  auto sweep = skipCasts(tensor).getDefiningOp<GenericOp>();
  if (!sweep || sweep.getGraph() || sweep.getNumResults() != 1 ||
      !llvm::hasSingleElement(sweep.getBody()->without_terminator()))
    return std::nullopt;
  Operation *op = &sweep.getBody()->front();
  if (!isScalarArithmetic(op) ||
      sweep.getYieldedValues().front().getDefiningOp() != op)
    return std::nullopt;
  return Map{sweep, op};
}

std::optional<SweepBuilder::Input> Map::getInput(unsigned operand) const {
  auto argument = dyn_cast<BlockArgument>(op->getOperand(operand));
  if (!argument || argument.getOwner() != op->getBlock())
    return std::nullopt;
  GenericOp own = sweep;
  OpOperand &input = own.getArrays()[argument.getArgNumber()];
  SweepBuilder::Input read = {skipCasts(input.get()),
                              Access(own.getAccess(input))};

  auto copy = read.tensor.getDefiningOp<GenericOp>();
  if (!copy || copy.getGraph() || copy.getInputs().size() != 1 ||
      copy.getNumResults() != 1 || read.access.stretch.any() ||
      copy.getYieldedValues().front() != copy.getBody()->getArgument(0))
    return read;
  SmallVector<int> numbers(copy.getNumAxes(), kUnit);
  Access output(copy.getAccess(copy.getArrays().back()));
  for (auto [written, axis] : llvm::zip_equal(output.axes, read.access.axes))
    if (written != kUnit)
      numbers[written] = axis;
  Access source(copy.getAccess(copy.getArrays().front()));
  renumber(source, numbers);
  return {{skipCasts(copy.getInputs().front()), source}};
}

Value Map::getScalar(unsigned operand) const {
  std::optional<SweepBuilder::Input> input = getInput(operand);
  if (!input)
    return op->getOperand(operand);
  auto splat = input->tensor.getDefiningOp<GenericOp>();
  return splat && splat.getBody()->getNumArguments() == 0 &&
                 splat.getNumResults() == 1
             ? splat.getYieldedValues().front()
             : Value();
}

Value Map::getWholeInput(unsigned operand) const {
  GenericOp own = sweep;
  std::optional<SweepBuilder::Input> input = getInput(operand);
  return input && input->access == Access(own.getAccess(own.getArrays().back()))
             ? input->tensor
             : Value();
}
