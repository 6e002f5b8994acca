//===- LowerStructuredOps.cpp - Lowering linalg's structured ops ----------===//
//
// 1. Each loop takes its extent from the operands, which must agree.
// 2. An input whose map a sweep cannot express, such as a convolution's window,
//    is read by a `tensor.extract` instead.
// 3. From the top of the body, each extraction becomes a tensor of its own, and
//    each assertion a check. Only arithmetic is left.
// 4. Each result is a dense sweep or, for some reductions, a few.
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Returns whether `map` gives distinct loops or 0s.
static bool isPlain(AffineMap map) {
  return map.dropZeroResults().isProjectedPermutation();
}

static LogicalResult checkForm(LoweringContext &context, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return context.refuse() << "it must be on tensors";
  if (op.getNumLoops() > kMaxAxes / 2)
    return context.refuse() << "it has more than " << kMaxAxes / 2 << " loops";
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    if (!isPlain(map))
      return context.refuse() << "its output's map " << AffineMapAttr::get(map)
                              << " must give distinct loops or 0s";
    for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
      if (map.isFunctionOfDim(loop) != (kind == utils::IteratorType::parallel))
        return context.refuse()
               << "its output's map " << AffineMapAttr::get(map)
               << " must use exactly the parallel loops";
  }
  return success();
}

/// Upstream's verifier has made sure that each loop is some operand's axis.
static void buildLoopExtents(LoopNest &nest) {
  LoweringContext &context = nest.context;
  nest.extents.resize(nest.op.getNumLoops());
  for (OpOperand &operand : nest.op->getOpOperands()) {
    AffineMap map = nest.op.getMatchingIndexingMap(&operand);
    for (auto [axis, loop] : llvm::enumerate(getLoopsOfAxes(map))) {
      if (loop == kUnit && !isPlain(map))
        continue;
      Value extent = context.extent(operand.get(), static_cast<int64_t>(axis));
      Value expected = loop == kUnit ? context.index(1) : nest.extents[loop];
      if (expected)
        extent = context.requireEqual(
            expected, extent,
            "needs the extent {0} on axis " + Twine(axis) + " of operand " +
                Twine(operand.getOperandNumber()) + ", but finds {1}");
      if (loop != kUnit)
        nest.extents[loop] = extent;
    }
  }
}

/// Rewrites the body to extract its element of `input`.
static void spellOutRead(const LoopNest &nest, OpOperand &input) {
  linalg::LinalgOp op = nest.op;
  auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), op.getBlock());
  auto loops = llvm::map_to_vector(
      llvm::seq(op.getNumLoops()),
      [&](unsigned loop) -> Value { return linalg::IndexOp::create(b, loop); });
  AffineMap map = op.getMatchingIndexingMap(&input);
  auto indices = affine::expandAffineMap(b, op.getLoc(), map, loops);
  if (!indices) {
    nest.context.refuse() << "its map " << AffineMapAttr::get(map)
                          << " has no value";
    return;
  }
  op.getMatchingBlockArgument(&input).replaceAllUsesWith(
      tensor::ExtractOp::create(b, input.get(), *indices));
}

static void addOperands(LoopNest &nest) {
  for (OpOperand *operand : nest.op.getOpOperandsMatchingBBargs()) {
    BlockArgument element = nest.op.getMatchingBlockArgument(operand);
    AffineMap map = nest.op.getMatchingIndexingMap(operand);
    if (nest.op.isScalar(operand))
      element.replaceAllUsesWith(operand->get());
    else if (isPlain(map))
      nest.reads[element] = {operand->get(), getLoopsOfAxes(map)};
    else
      spellOutRead(nest, *operand);
  }
}

/// Lowers the ops of the body that are no arithmetic.
static void lowerEffects(LoopNest &nest) {
  for (Operation &op : *nest.op.getBlock()) {
    if (failed(nest.context.getStatus()))
      return;
    if (!isa<cf::AssertOp, tensor::ExtractOp>(op))
      continue;
    if (llvm::any_of(op.getOperands(),
                     [&](Value operand) { return nest.isCarried(operand); })) {
      nest.context.refuse() << "its '" << op.getName()
                            << "' depends on an accumulator; write the "
                               "reduction as an 'scf.for'";
    } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      lowerAssertion(nest, assertion);
    } else if (!op.use_empty()) {
      LoopTensor elements = lowerExtraction(nest, cast<tensor::ExtractOp>(op));
      nest.reads[op.getResult(0)] = elements;
    }
  }
}

static SmallVector<Value> lowerResults(const LoopNest &nest) {
  if (nest.op.getNumReductionLoops())
    return lowerReductions(nest);
  return llvm::map_to_vector(
      nest.op.getDpsInitsMutable(), [&](OpOperand &init) {
        LoopTensor output = nest.getInit(init);
        LoopSweep sweep(nest, output.getLoops());
        Value element = sweep.get(nest.op.getMatchingYieldValue(&init)->get());
        return sweep.build(element, output.axes).tensor;
      });
}

bool ew::lowerStructuredOp(LoweringContext &context, Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return false;
  if (failed(checkForm(context, structured)))
    return true;
  LoopNest nest(context, structured);
  buildLoopExtents(nest);
  addOperands(nest);
  lowerEffects(nest);
  if (succeeded(context.getStatus()))
    context.replaceOp(lowerResults(nest));
  return true;
}
